# One gaze sample.

# Capture time, on the ROS clock.
std_msgs/Header header

# Full-size scene pixels from the top left; NaN where gaze is lost.
float32 x
float32 y
