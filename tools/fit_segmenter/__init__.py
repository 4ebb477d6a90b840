"""Fits the adapter that makes SAM outline whole objects, on rendered piles of them."""
