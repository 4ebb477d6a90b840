std_msgs/Header header
AlignedGaze aligned
# mono8; covers the whole scene at a smaller size.
sensor_msgs/Image image
# The sigma of each sample's Gaussian. A trained model checks it against its training data's.
float64 sigma_deg
