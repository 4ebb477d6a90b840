"""Writes a recording's label files: objects.csv, trials.csv and recording.json."""

import csv
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from girsdf_ros.core.files.intention_table import as_text
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.sources.recordings.labels import CORNERS, TimedObjects, Trial
from girsdf_ros.sources.recordings.metadata import read_description


def write_objects(path: Path, scenes: Iterable[TimedObjects], origin: str = "") -> None:
    """`origin` says in every row who made the boxes, so that no copy of the file loses it."""
    mark = {"origin": origin} if origin else {}

    def rows() -> Iterator[Sequence[object]]:
        for time, objects in scenes:
            # Rounded down, so that no frame is earlier than its own boxes.
            stamp = f"{math.floor(time * 1e6) / 1e6:.6f}"
            for thing in objects:
                box = map(round, thing.box)
                yield stamp, thing.id, as_text(thing.label), *box, *mark.values()
            if not objects:
                yield stamp, *[""] * 6, *mark.values()

    write_table(path, ("time", "object_id", "label", *CORNERS, *mark), rows())


def write_trials(path: Path, trials: Iterable[Trial]) -> None:
    rows = ((f"{t.start:.3f}", f"{t.end:.3f}", t.object_id, t.action.name.lower()) for t in trials)
    write_table(path, ("start", "end", "object_id", "action"), rows)


def write_subject(folder: Path, subject: str, **more: object) -> None:
    """Adds to recording.json, keeping whatever else it says."""
    fields = read_description(folder) | {"subject": subject} | more
    with whole_or_nothing(folder / "recording.json") as draft:
        draft.write_text(json.dumps(fields) + "\n")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with whole_or_nothing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
