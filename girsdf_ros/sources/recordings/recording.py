"""The one interface behind which every recording format stands."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings.labels import ObjectTable
from girsdf_ros.sources.source import Frame


class Recording(ABC):
    """Opening one checks what can be checked quickly; any fault is a `UserError`.

    Times are seconds from the first scene frame, except that a plain recording keeps its own
    clock. Both streams start afresh at each call, hold only a little in memory, and only read.
    """

    object_table: ObjectTable | None = None
    """Where the frames are made from an objects.csv, which is then checked already."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    @abstractmethod
    def recognises(path: Path) -> bool:
        """Whether `path` is meant to be of this format, even if it is incomplete."""

    @property
    def name(self) -> str:
        path = self.path.resolve()
        return path.name if path.is_dir() else path.stem

    @property
    @abstractmethod
    def frame_count(self) -> int | None:
        """For progress bars; None where it cannot be known cheaply."""

    @abstractmethod
    def frames(self) -> Iterator[Frame]:
        """In time order."""

    @abstractmethod
    def gaze(self) -> Iterator[Gaze]:
        """Every sample in time order, in chunks; lost and not-worn ones are NaN."""

    @property
    def lacks_video(self) -> bool:
        first = next(self.frames(), None)
        return first is None or first.picture is None

    def object_labels(self) -> set[str]:
        """Those of the objects that stand in for video."""
        if self.object_table:
            return set(self.object_table.labels.values())
        return {item.label for frame in self.frames() for item in frame.objects}

    def steps(self) -> Iterator[tuple[Gaze, Frame]]:
        """Each frame, with the gaze since the frame before it and up to its own time."""
        for gaze, frame in self.steps_and_rest():
            if frame is None:
                return
            yield gaze, frame

    def steps_and_rest(self) -> Iterator[tuple[Gaze, Frame | None]]:
        """The steps, and then any gaze that outlasts the frames, in chunks without a frame."""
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
