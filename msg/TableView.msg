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
# Targets and all else that was found, with the ids of `objects`. The room that a hand or a person
# may take up is one or more of them, with the label `person` and negative ids.
LocatedObject[] objects

# Gaze was tracked up to this frame.
bool gaze_fresh
# The printed marker that the newest gaze is on.
uint8 marker
# The longest look at the stop marker in about the last second, judged on every gaze sample.
float32 stop_look_s
# The stop marker has been seen, and is not known to be covered or gone.
bool stop_seen

# How much older than this frame the tags are that gave the pose.
float32 pose_age_s
# The same for the list of people and other obstacles; infinite if none has come.
float32 obstacles_age_s
