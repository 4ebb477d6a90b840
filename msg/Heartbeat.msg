# From the manipulator node to whoever serves `Grasp`, 20 times a second and at once on a stop.
# Measure timeouts from when messages arrive, since the two machines' clocks may differ.

string graph_id
# False: do not move.
bool go
# Why `go` is false.
string reason

# While `go` is true: the wearer's head, and boxes around where hands and people may be, in the
# goal's frame. Stop if the rest of the path no longer clears them.
geometry_msgs/Point head
LocatedObject[] people
