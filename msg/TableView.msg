# The table in one scene frame, in the arm's base frame, which is the header's frame_id.

uint8 NO_MARKER=0
uint8 CONFIRM=1
uint8 STOP=2

std_msgs/Header header
# The graph whose glasses took the frame.
string graph_id

# Why the camera's pose is unknown, in which case there are no objects; empty when it is known.
string problem
# The position of the camera on the wearer's head.
geometry_msgs/Point head
# Targets and obstacles, with the same ids as on the `objects` topic. A hand or a person is one or
# more boxes around where it may be, with the label `person` and negative ids.
LocatedObject[] objects

# Gaze was tracked up to this frame.
bool gaze_fresh
# The printed marker that the newest gaze is on.
uint8 marker
# The longest look at the stop marker in about the last second, judged on every gaze sample.
float32 stop_look_s
# The stop marker has been seen, and is not known to be covered or gone.
bool stop_seen

# Seconds from the frame whose tags gave the pose to this frame.
float32 pose_age_s
# Seconds from the frame in which people and obstacles were found; infinite if there is none yet.
float32 obstacles_age_s
