# The possible targets in one frame. Published even when there are none.

std_msgs/Header header
FrameInfo info
# Gaze was tracked up to this frame.
bool gaze_fresh
SceneObject[] objects
