"""Labelled recordings: their files, their trials, and how an answer is compared with them."""
