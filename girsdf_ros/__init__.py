"""Gaze and a scene camera in, grasp intention out. Each node of the graph has a folder here.

From Python, without ROS: `from girsdf_ros import api`.
"""
