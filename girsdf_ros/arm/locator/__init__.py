"""Where the head and the objects are in the frame of the arm, from AprilTags on the table."""

TAG_VIEW_PERIOD_S = 0.19
"""Tags are searched for this often: in every sixth frame at 30 Hz."""
