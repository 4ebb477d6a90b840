# What the wearer means. One per scene frame, and a steady "none" while input is missing.

uint8 NONE=0
uint8 VIEW=1
uint8 GRASP=2

# Capture time of the scene frame, on the ROS clock.
std_msgs/Header header

# Stable while the object is tracked; -1 for no target.
int32 object_id -1
# Such as "cup"; empty for no target.
string label
uint8 action

# Fused probabilities that this is the target, and that the wearer wants it grasped; 0 for none.
float32 p_target
float32 p_grasp

# The grasp intention has lasted long enough to act on.
bool committed
# The same in every message of one commit, so that a subscriber acts once; 0 for none.
uint32 commit_id
# From 0 to 1 on the way to a commit.
float32 commit_progress

# The input is a person wearing glasses now. False for replay, the emulator and unknown sources.
bool live

# In full-size scene pixels.
sensor_msgs/RegionOfInterest box
