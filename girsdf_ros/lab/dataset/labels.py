"""A recording's labels. Whatever its format, they are the plain recording's three files in its
folder, on the clock of `girsdf run`."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from girsdf_ros.core.files.tables import Kind, has_column, read_chunks
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import ObjectTable, TimedObjects, Trial, read_trials
from girsdf_ros.sources.recordings.metadata import read_description


class Labels:
    def __init__(self, recording: Recording) -> None:
        self.folder: Path = recording.path if recording.path.is_dir() else recording.path.parent
        self._checked = recording.object_table

    def subject(self) -> str | None:
        subject = read_description(self.folder).get("subject")
        # JSON can hold a lone surrogate, which cannot be written to any file or terminal.
        return None if subject is None else str(subject).encode(errors="replace").decode().strip()

    def trials(self) -> list[Trial]:
        """In the order of their starts; none if there is no trials.csv."""
        path = self.folder / "trials.csv"
        return read_trials(path) if path.exists() else []

    def objects(self) -> Iterator[TimedObjects]:
        """Each time in objects.csv, if there is one, with the whole scene from then on."""
        return iter(self._table() or ())

    def names(self) -> dict[int, str]:
        """Each object's label, by its id."""
        return table.labels if (table := self._table()) else {}

    def origins(self) -> set[str] | None:
        """Where the boxes came from, such as "model-labelled". None if objects.csv does not say."""
        if not has_column(path := self.folder / "objects.csv", "origin"):
            return None
        chunks = read_chunks(path, {"origin": Kind.TEXT})
        return {cell for rows in chunks for cell in rows["origin"]} - {""}

    def _table(self) -> ObjectTable | None:
        path = self.folder / "objects.csv"
        return self._checked or (ObjectTable(path) if path.exists() else None)


def fingerprint(recording: Recording) -> str:
    """Tells recordings apart by their length and first tracked gaze, whatever they are called."""
    points = (point for chunk in recording.gaze() for point in chunk.tracked().xy)
    pixels = [(round(x), round(y)) for x, y in islice(points, 200)]
    return hashlib.sha256(repr((recording.frame_count, pixels)).encode()).hexdigest()[:8]
