"""What every part may use. Nothing here knows of a node, or imports ROS."""
