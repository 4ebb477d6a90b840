# An object that stands on the table, in the arm's base frame.

int32 id
string label
# Its centre. z is up, and x lies along its longer side.
geometry_msgs/Pose pose
# Metres along the pose's x, y and z.
geometry_msgs/Vector3 size
# One standard deviation of the position, in metres.
float32 uncertainty
