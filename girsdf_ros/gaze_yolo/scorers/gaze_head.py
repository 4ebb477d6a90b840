"""The untrained head: viewing from where gaze falls, grasping from how long and steadily it stays.

It reads the samples that the gaze map is made of rather than its pixels, because they carry their
age: weighing recent ones more follows a new look sooner.
"""

from collections.abc import Sequence

import numpy as np

from girsdf_ros.gaze_yolo.scorers.dwell import Dwell
from girsdf_ros.gaze_yolo.scorers.scorer import Sighting
from girsdf_ros.gaze_yolo.scorers.shares import sample_shares
from girsdf_ros.records import GazeMap, SceneObject
from girsdf_ros.settings import GazeYoloSettings

FULL_EVIDENCE_S = 0.08
"""Less gaze than this in the window lowers every score, so a stray sample names nothing."""


class GazeHead:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self._dwell = Dwell(settings)

    def __call__(self, objects: Sequence[Sighting], gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        aligned, settings = gaze_map.aligned, self._settings
        gaze = aligned.gaze.tracked()
        view = np.zeros(len(objects))
        if objects and len(gaze):
            boxes = np.array([item.box for item in objects])
            shares = sample_shares(gaze.xy, boxes, aligned.info.pixels(settings.gaze_error_deg))
            weights = np.exp((gaze.time - gaze.time[-1]) / settings.recency_s)
            evidence = min(1.0, len(gaze) / aligned.gaze_rate_hz / FULL_EVIDENCE_S)
            view = evidence * (weights @ shares) / weights.sum()
        return self._dwell(objects, aligned, view)
