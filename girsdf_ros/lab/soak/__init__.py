"""Runs the graph for a long time on emulated glasses that misbehave, and judges how it fared."""
