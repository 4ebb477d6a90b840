"""Gaze and a scene camera in, grasp intention out. Each node of the graph has a folder here."""
