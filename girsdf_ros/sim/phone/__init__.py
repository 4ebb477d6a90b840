"""A stand-in for the phone that Pupil glasses plug into, serving a recording."""
