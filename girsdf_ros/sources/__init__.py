"""Frames and gaze from glasses, recordings or bags, and their pairing by capture time."""
