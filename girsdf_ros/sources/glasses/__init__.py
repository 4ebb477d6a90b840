"""Live Pupil Invisible and Neon glasses, through Pupil Labs' own async client."""

from girsdf_ros.sources.glasses.source import PupilSource

__all__ = ["PupilSource"]
