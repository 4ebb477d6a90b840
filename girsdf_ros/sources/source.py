"""The interface between a source of frames and gaze and the eye_tracker node."""

from dataclasses import dataclass
from threading import Event
from typing import Protocol

from av import VideoFrame

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import Gaze, SceneObject

EMULATOR_ID_PREFIX = "girsdf-emulator-"
"""Starts every emulator's device id, so that an emulator is never taken for a live wearer."""


@dataclass(frozen=True)
class Frame:
    time: float
    camera: Camera
    picture: VideoFrame | None
    """Full size and as decoded, so that it is scaled and converted in one pass, when needed."""
    objects: tuple[SceneObject, ...] = ()
    """For a recording without video, every object in the scene."""


class Sink(Protocol):
    """Takes a source's output, stamped with capture times on the ROS clock, from any thread."""

    def now(self) -> float:
        """The ROS clock, in seconds."""

    def gaze(self, samples: Gaze) -> None: ...

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        """`source_time` is the source's own stamp. `live` means a person wears the glasses now."""

    def restart(self) -> None:
        """Marks a discontinuity, such as a loop or a clock jump: earlier data no longer applies."""

    def status(self, message: str, ok: bool) -> None:
        """Tells the user of a problem or, with `ok`, of good news such as a recovery."""

    def measure(self, name: str, value: object) -> None:
        """Keeps a value, such as the battery's level, for the diagnostics."""


class Source(Protocol):
    def run(self, sink: Sink, stop: Event) -> None:
        """Feeds `sink` until the data ends or `stop` is set. `UserError` ends the node."""
