"""What every source of frames and gaze looks like to the eye_tracker node."""

from dataclasses import dataclass
from threading import Event
from typing import Protocol

from av import VideoFrame

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import Gaze, SceneObject

EMULATOR_ID_PREFIX = "girsdf-emulator-"
"""How every emulator's device id begins, so that none is taken for a person wearing glasses."""


@dataclass(frozen=True)
class Frame:
    time: float
    camera: Camera
    picture: VideoFrame | None
    """Full size and as decoded, so that it is scaled and converted in one pass, when needed."""
    objects: tuple[SceneObject, ...] = ()
    """Where there is no picture, the whole scene."""


class Sink(Protocol):
    """Takes a source's output, stamped with capture times on the ROS clock, from any thread."""

    def now(self) -> float:
        """The ROS clock, in seconds."""

    def gaze(self, samples: Gaze) -> None: ...

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        """`source_time` is the source's own stamp; `live`, that a person wears the glasses now."""

    def restart(self) -> None:
        """What follows does not continue what came before."""

    def status(self, message: str, ok: bool) -> None:
        """Tells the user that something went wrong, or came right."""

    def measure(self, name: str, value: object) -> None:
        """Keeps a value, such as the battery's level, for the diagnostics."""


class Source(Protocol):
    def run(self, sink: Sink, stop: Event) -> None:
        """Feeds `sink` until the data ends or `stop` is set. `UserError` ends the node."""
