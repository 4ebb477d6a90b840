"""A table with objects and printed cards, and the pictures that a camera takes of it."""
