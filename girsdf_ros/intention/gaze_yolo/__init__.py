"""Gaze-YOLO, the GIRSDF paper's network, which finds and scores objects in one step."""
