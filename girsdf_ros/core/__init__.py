"""What every other folder may use: records, settings, geometry and files. It imports no ROS."""
