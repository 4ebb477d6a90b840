"""A plain recording's objects.csv and trials.csv."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.files.tables import Kind, Rows, read_chunks, refuse_rows
from girsdf_ros.core.records import Action, Floats, SceneObject
from girsdf_ros.sources.recordings.gaze_series import FARTHEST_PX, LARGEST_FRACTION
from girsdf_ros.sources.recordings.series import Series

CORNERS = ("x0", "y0", "x1", "y1")
MOST_OBJECTS = 1000
ROUNDING_S = 1e-3
"""A label's time may have been rounded up from its frame's."""
TimedObjects = tuple[float, tuple[SceneObject, ...]]


@dataclass(frozen=True)
class Trial:
    start: float
    end: float
    object_id: int
    action: Action

    def covers(self, time: float) -> bool:
        return self.start <= time < self.end


class ObjectTable:
    """An objects.csv. The constructor checks the whole file."""

    def __init__(self, path: Path) -> None:
        self._series = Series(path, partial(_read_objects, path))
        self.labels: dict[int, str] = {}
        """Each object's label, by its id; the latest, if it has had several."""
        self.first_time = self._series.scan(self._check)
        """Infinite if there is no object."""

    def __iter__(self) -> Iterator[TimedObjects]:
        """Each time in the file, with all the objects present from then on, sorted by id."""
        for rows in self._series:
            for time, group in groupby(rows.tolist(), itemgetter(0)):
                found = (row for row in group if row[1] >= 0)
                yield time, tuple(SceneObject(int(row[1]), row[2], row[3:7]) for row in found)

    def _check(self, chunks: Iterator[Rows]) -> float:
        first = np.inf
        for rows in chunks:
            times, ids = rows["time"], rows["object_id"]
            refuse = partial(refuse_rows, self._series.path)
            refuse(
                rows[1:],
                (times[1:] == times[:-1]) & (ids[1:] == ids[:-1]),
                "this object_id stands twice at one time. Keep one row, or unround the times",
            )
            refuse(
                rows[MOST_OBJECTS:],
                times[MOST_OBJECTS:] == times[:-MOST_OBJECTS],
                f"over {MOST_OBJECTS} objects stand at one time. List only those in view",
            )
            found = rows[ids >= 0]
            self.labels.update(
                zip(found["object_id"].astype(int).tolist(), found["label"], strict=True)
            )
            first = float(found["time"].min(initial=first))
        return first


class LabelledScene:
    """Looks up the labelled objects at a time. Times must be asked for in rising order."""

    def __init__(self, scenes: Iterable[TimedObjects], within_s: float = ROUNDING_S) -> None:
        self._scenes, self._within_s = iter(scenes), within_s
        self._present: tuple[SceneObject, ...] = ()
        self._coming = next(self._scenes, None)

    def at(self, time: float) -> tuple[SceneObject, ...]:
        while self._coming and self._coming[0] <= time + self._within_s:
            self._present, self._coming = self._coming[1], next(self._scenes, None)
        return self._present


def read_actions(path: Path, rows: Rows) -> np.ndarray:
    """Checks each row's start, end and action, and returns the names of their `Action`s."""
    actions = np.array([action.upper() for action in rows["action"]])
    refuse = partial(refuse_rows, path, rows)
    refuse(~np.isin(actions, list(Action.__members__)), "action must be grasp, view or none")
    refuse(rows["end"] <= rows["start"], "end must be later than start")
    return actions


def read_trials(path: Path) -> list[Trial]:
    columns = {"start": Kind.NUMBER, "end": Kind.NUMBER}
    columns |= {"object_id": Kind.NUMBER_OR_EMPTY, "action": Kind.TEXT}
    trials = []
    for rows in Series(path, partial(read_chunks, path, columns)):
        refuse, actions = partial(refuse_rows, path, rows), read_actions(path, rows)
        ids = np.where(np.isnan(rows["object_id"]), -1, rows["object_id"])
        refuse((actions == "NONE") & (ids != -1), "with action none, object_id must be -1")
        refuse((actions != "NONE") & ~_are_ids(ids), "object_id must be a whole number from 0")
        trials += [
            Trial(float(row["start"]), float(row["end"]), int(object_id), Action[action])
            for row, object_id, action in zip(rows, ids, actions, strict=True)
        ]
    return trials


def _read_objects(path: Path) -> Iterator[Rows]:
    columns = {"time": Kind.NUMBER, "object_id": Kind.NUMBER_OR_EMPTY, "label": Kind.TEXT}
    for rows in read_chunks(path, columns | dict.fromkeys(CORNERS, Kind.NUMBER_OR_EMPTY)):
        boxes = np.column_stack([rows[corner] for corner in CORNERS])
        # A row with only a time means that the scene is empty from then on.
        filled = ~(np.isnan(boxes).all(axis=1) & ~(rows["object_id"] >= 0))
        refuse, boxes = partial(refuse_rows, path, rows[filled]), boxes[filled]
        refuse(~_are_ids(rows["object_id"][filled]), "object_id must be a whole number from 0")
        refuse(~np.isfinite(boxes).all(axis=1), "a box needs all of x0, y0, x1 and y1")
        refuse((np.abs(boxes) > FARTHEST_PX).any(axis=1), "the box is not in the scene's pixels")
        refuse(
            (boxes[:, 2:] < boxes[:, :2]).any(axis=1),
            "x1 or y1 is less than x0 or y0. Give the top left corner, then the bottom right",
        )
        if (np.abs(boxes) <= LARGEST_FRACTION).all():
            refuse(boxes.any(axis=1), "the box is in fractions of the image. Convert it to pixels")
        yield rows


def _are_ids(values: Floats) -> NDArray[np.bool_]:
    return np.asarray((values >= 0) & (values < 2**31) & (values == np.floor(values)))
