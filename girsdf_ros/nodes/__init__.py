"""The ROS layer. graph.py describes the graph, and every other file here is one of its nodes."""
