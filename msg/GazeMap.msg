std_msgs/Header header
AlignedGaze aligned
# mono8; covers the whole scene at a smaller size.
sensor_msgs/Image image
# The spread of each sample's Gaussian, so that a trained model can tell a map that it cannot read.
float64 sigma_deg
