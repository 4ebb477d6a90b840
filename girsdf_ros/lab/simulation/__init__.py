"""Labelled recordings of a simulated wearer at a simulated table."""
