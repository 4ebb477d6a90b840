"""Finds the objects in each frame with a pretrained detector, and tracks them."""
