"""What every node builds on: parameters, messages, diagnostics and the ROS session."""
