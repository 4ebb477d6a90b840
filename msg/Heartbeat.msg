# From the manipulator node to whoever serves `Grasp`, 20 times a second and at once on a stop.
# Judge silence by when messages arrive, since the two machines' clocks may differ.

string graph_id
# False: do not move.
bool go
# Why not.
string reason
