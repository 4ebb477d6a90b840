# A copy of some of the frames, grey and at full size, for finding AprilTags.

std_msgs/Header header
FrameInfo info
string graph_id
# All zeros in `k` where the lens is unknown.
sensor_msgs/CameraInfo camera
# mono8, or jpeg between machines.
sensor_msgs/Image image
