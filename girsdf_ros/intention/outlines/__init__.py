"""Outlines whatever the wearer looks at, whether or not the detector has a class for it."""
