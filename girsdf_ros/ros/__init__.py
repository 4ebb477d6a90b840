"""What the nodes share. Only this folder and each stage's node.py import ROS."""
