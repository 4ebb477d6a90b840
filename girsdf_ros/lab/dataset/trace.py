"""A recording's intentions as arrays, naming objects by the ids of its labels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.geometry import iou
from girsdf_ros.core.records import Box, Floats, Intention, SceneObject
from girsdf_ros.sources.recordings.labels import LabelledScene, TimedObjects, Trial

Ints = NDArray[np.int64]
NO_TARGET, UNLABELLED = -1, -2
SAME_OBJECT_IOU = 0.3
"""Low, since the question is which object is meant and not how well its box fits."""


@dataclass(frozen=True)
class Trace:
    """A row for each frame."""

    time: Floats
    object_id: Ints
    action: Ints
    p_target: Floats
    commit_id: Ints

    @classmethod
    def of(
        cls, intentions: Sequence[Intention], scenes: Iterable[TimedObjects] | None = None
    ) -> Self:
        """With video, ids are the tracker's: give `Labels.objects()` to match them by overlap."""
        ids = [item.object_id for item in intentions]
        if scenes is not None:
            labelled = LabelledScene(scenes)
            ids = [
                NO_TARGET if item.object_id < 0 else labelled_id(item.box, labelled.at(item.time))
                for item in intentions
            ]
        return cls(
            np.array([item.time for item in intentions], dtype=float),
            np.array(ids, dtype=np.int64),
            np.array([item.action for item in intentions], dtype=np.int64),
            np.array([item.p_target for item in intentions], dtype=float),
            np.array([item.commit_id for item in intentions], dtype=np.int64),
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def during(self, trial: Trial, from_s: float = 0.0) -> Self:
        """The frames from `from_s` into the trial, and before its end."""
        return self[slice(*self.time.searchsorted((trial.start + from_s, trial.end)))]

    def right(self, trial: Trial) -> NDArray[np.bool_]:
        """Which frames have the trial's object and action."""
        return np.logical_and(self.object_id == trial.object_id, self.action == trial.action)


def intention_accuracy(
    recordings: Iterable[tuple[Trace, Iterable[Trial]]], from_s: float = 0.0
) -> float:
    """The share of frames, from `from_s` into each trial, that are right in object and action."""
    parts = [trace.during(t, from_s).right(t) for trace, trials in recordings for t in trials]
    frames = sum(map(len, parts))
    return sum(int(part.sum()) for part in parts) / frames if frames else math.nan


def labelled_id(box: Box, labelled: Sequence[SceneObject]) -> int:
    if not labelled:
        return UNLABELLED
    overlaps = iou(np.array([box]), np.array([item.box for item in labelled]))[0]
    return labelled[overlaps.argmax()].id if overlaps.max() >= SAME_OBJECT_IOU else UNLABELLED
