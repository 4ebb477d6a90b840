# From the manipulator node to whoever serves `Grasp`, 20 times a second and at once on a stop.
# Judge silence by when messages arrive, since the two machines' clocks may differ.

string graph_id
# False: do not move.
bool go
# Why not.
string reason

# With `go`: where the wearer's head is now, and the room that hands and people may take up, in the
# goal's frame. Stop if the rest of the path no longer clears them.
geometry_msgs/Point head
LocatedObject[] people
