# The possible targets in one frame. Published even when there are none.

std_msgs/Header header
FrameInfo info
# Gaze was tracked up to this frame.
bool gaze_fresh
# If `gaze_fresh`, the newest gaze's x, y in full-size scene pixels.
float64[2] gaze
SceneObject[] objects
