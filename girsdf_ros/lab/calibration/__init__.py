"""Fits a profile to one wearer from prompted looks."""
