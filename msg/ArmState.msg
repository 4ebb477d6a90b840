# What the manipulator node is doing. Published on each change, and ten times a second.

# One of: no arm, disabled, ready, confirming, grasping, stopped.
string state
# The object that is being confirmed or grasped.
string label
# The server's step, while grasping.
string phase
# For a person to read: the cause of a stop, why a commit was dropped, or how a grasp ended.
string reason
