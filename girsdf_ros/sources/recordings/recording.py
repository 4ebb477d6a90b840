"""The base class of every recording format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings.labels import ObjectTable
from girsdf_ros.sources.source import Frame


class Recording(ABC):
    """A format's constructor makes the quick checks, raises `UserError` for any fault, and sets
    `_gaze` and `frame_count`.

    Times are seconds from the first scene frame, except that a plain recording keeps its own
    clock. `frames` and `gaze` start over at each call, keep little in memory, and change no file.
    """

    object_table: ObjectTable | None = None
    """The checked objects.csv, if the frames are made from it instead of from video."""
    frame_count: int | None = None
    """For progress bars; None where it cannot be known cheaply."""
    _gaze: Iterable[Gaze]

    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    def recognises(path: Path) -> bool:
        """Whether `path` is meant to be of this format, even if it is incomplete."""
        return False

    @property
    def name(self) -> str:
        path = self.path.resolve()
        return path.name if path.is_dir() else path.stem

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """In time order."""

    def gaze(self) -> Iterator[Gaze]:
        """Every sample in time order, in chunks; lost and not-worn ones are NaN."""
        return iter(self._gaze)

    @property
    def lacks_video(self) -> bool:
        first = next(self.frames(), None)
        return first is None or first.picture is None

    def object_labels(self) -> set[str]:
        """The labels of the objects in a recording without video."""
        if self.object_table:
            return set(self.object_table.labels.values())
        return {item.label for frame in self.frames() for item in frame.objects}

    def steps(self) -> Iterator[tuple[Gaze, Frame]]:
        """Each frame, with the gaze since the frame before it and up to its own time."""
        for gaze, frame in self.steps_and_trailing_gaze():
            if frame is None:
                return
            yield gaze, frame

    def steps_and_trailing_gaze(self) -> Iterator[tuple[Gaze, Frame | None]]:
        """As `steps`, followed by the gaze after the last frame, in chunks without a frame."""
        chunks, waiting = self.gaze(), Gaze()
        for frame in self.frames():
            while not len(waiting) or waiting.time[-1] <= frame.time:
                if (chunk := next(chunks, None)) is None:
                    break
                waiting += chunk
            due = int(waiting.time.searchsorted(frame.time, side="right"))
            yield waiting[:due], frame
            waiting = waiting[due:]
        yield from ((chunk, None) for chunk in chain([waiting], chunks))
