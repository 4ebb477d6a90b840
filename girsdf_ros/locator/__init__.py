"""Where the head and the objects are in the frame of the arm, from AprilTags on the table."""
