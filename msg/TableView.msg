# The table in one scene frame, in the arm's base frame, which is the header's frame_id.

uint8 NO_MARKER=0
uint8 CONFIRM=1
uint8 STOP=2

std_msgs/Header header
# The graph whose glasses took the frame.
string graph_id

# Why the camera's pose is unknown; empty when it is known. If not, there are no objects.
string problem
# The camera on the wearer's head.
geometry_msgs/Point head
# Targets and all else that was found, with the ids of `objects`.
LocatedObject[] objects

# Gaze was tracked up to this frame.
bool gaze_fresh
# The printed marker that the newest gaze is on.
uint8 marker
