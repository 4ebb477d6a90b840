"""A recording's labels. Whatever its format, they are the plain recording's three files in its
folder, on the clock of `girsdf run`."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from girsdf_ros.eye_tracker.recordings import Recording
from girsdf_ros.eye_tracker.recordings.labels import (
    TimedObjects,
    Trial,
    read_objects,
    read_trials,
    scenes,
)
from girsdf_ros.eye_tracker.recordings.metadata import read_json


class Labels:
    def __init__(self, recording: Recording) -> None:
        self.folder: Path = recording.path if recording.path.is_dir() else recording.path.parent

    def subject(self) -> str | None:
        path = self.folder / "recording.json"
        subject = read_json(path).get("subject") if path.exists() else None
        return None if subject is None else str(subject).strip()

    def trials(self) -> list[Trial]:
        """In the order of their starts; none if there is no trials.csv."""
        path = self.folder / "trials.csv"
        return read_trials(path) if path.exists() else []

    def objects(self) -> Iterator[TimedObjects]:
        """Each time in objects.csv, if there is one, with the whole scene from then on."""
        path = self.folder / "objects.csv"
        return scenes(read_objects(path)[0]) if path.exists() else iter(())


def fingerprint(recording: Recording) -> str:
    """Tells recordings apart by their length and first tracked gaze, whatever they are called."""
    points = (point for chunk in recording.gaze() for point in chunk.tracked().xy)
    pixels = [(round(x), round(y)) for x, y in islice(points, 200)]
    return hashlib.sha256(repr((recording.frame_count, pixels)).encode()).hexdigest()[:8]
