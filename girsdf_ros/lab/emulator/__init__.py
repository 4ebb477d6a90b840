"""A stand-in for the phone that Pupil glasses plug into, serving a recording."""

ID_PREFIX = "girsdf-emulator-"
"""How every emulator's device id begins, so that none is taken for a person wearing glasses."""
