"""What the GazeEMD paper's three methods share: each names one object or none."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.geometry import areas
from girsdf_ros.core.records import AlignedGaze, Floats, Gaze, GazeMap, SceneObject
from girsdf_ros.intention.scorers.dwell import Dwell
from girsdf_ros.intention.scorers.scorer import Sighting


class Baseline(ABC):
    def __init__(self, settings: GazeYoloSettings) -> None:
        self.settings = settings
        self._dwell = Dwell(settings)

    def __call__(self, objects: Sequence[Sighting], gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        boxes = np.array([item.box for item in objects]).reshape(-1, 4)
        view = np.zeros(len(objects))
        if (row := self.choose(objects, boxes, gaze_map.aligned)) is not None:
            view[row] = 1.0
        return self._dwell(objects, gaze_map.aligned, view)

    @abstractmethod
    def choose(
        self, objects: Sequence[Sighting], boxes: Floats, aligned: AlignedGaze
    ) -> int | None:
        """The row of the object that is looked at."""


def last_look(aligned: AlignedGaze, look_s: float) -> Gaze:
    """The tracked samples of the last `look_s`."""
    if look_s > aligned.window_s + 1e-6:
        raise UserError(
            f"gaze_yolo.look_s is longer than the {aligned.window_s:g} s of gaze that is kept; "
            f"set gaze_alignment.window_s to {look_s:g} too."
        )
    return aligned.gaze.between(aligned.info.time - look_s, aligned.info.time).tracked()


def contain(boxes: Floats, point: Floats) -> NDArray[np.bool_]:
    return np.logical_and.reduce((boxes[:, :2] <= point) & (point <= boxes[:, 2:]), axis=1)


def frontmost(boxes: Floats, candidates: NDArray[np.bool_]) -> int | None:
    """The row of the smallest candidate, which would be hidden if it were not in front."""
    return int(np.where(candidates, areas(boxes), np.inf).argmin()) if candidates.any() else None
