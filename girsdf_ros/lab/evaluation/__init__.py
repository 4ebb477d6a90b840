"""Scores models against labelled recordings. A measure that is undefined is NaN."""
