std_msgs/Header header
AlignedGaze aligned
# mono8; covers the whole scene at a smaller size.
sensor_msgs/Image image
