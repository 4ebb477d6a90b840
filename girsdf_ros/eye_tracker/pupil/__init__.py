"""Live Pupil Invisible and Neon glasses, through Pupil Labs' own async client."""

from girsdf_ros.eye_tracker.pupil.source import PupilSource

__all__ = ["PupilSource"]
