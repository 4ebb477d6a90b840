"""The untrained head: viewing from where gaze falls, grasping from how long and steadily it stays.

It reads the samples that the gaze map is made of rather than its pixels, because they carry their
times: weighing recent ones more follows a new look sooner.
"""

import math
from collections.abc import Sequence

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import AlignedGaze, Floats, Gaze, GazeMap, SceneObject
from girsdf_ros.intention.scorers.dwell import Dwell
from girsdf_ros.intention.scorers.scorer import Sighting
from girsdf_ros.intention.scorers.shares import sample_shares

SPACING_S = 0.02
"""One sample in this time is read, so a fast tracker costs no more than a slow one."""
ELSEWHERE_WEIGHT = 0.35
"""The weight of gaze on no object. It is low, since such gaze is often in transit or inaccurate."""
LET_GO_S = 0.25
"""Once all gaze has been elsewhere for this long, the look is over."""
AGREEMENT = 1.9
"""Each object's mean share of the gaze is raised to this power, which calibrates the scores on
GAIPAT. It is far below the number of samples, because they all share the tracker's offset."""
FULL_EVIDENCE_S = 0.04
"""Less gaze than this in the window lowers every score, so a stray sample names nothing."""


class GazeHead:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self._dwell = Dwell(settings)
        self._last_views: dict[int, float] = {}
        self._last_gaze_time = -math.inf

    def __call__(self, objects: Sequence[Sighting], gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        aligned = gaze_map.aligned
        gaze = aligned.gaze.tracked()
        if objects and len(gaze) and gaze.time[-1] > self._last_gaze_time + 1e-5:
            view = self._view(objects, gaze, aligned)
            self._last_views = dict(zip((item.id for item in objects), view.tolist(), strict=True))
            self._last_gaze_time = float(gaze.time[-1])
        # While gaze is lost, the last scores are kept and fade away.
        lost = min((aligned.info.time - self._last_gaze_time) / self._settings.memory_s, 9.0)
        view = np.array([self._last_views.get(item.id, 0.0) for item in objects]) * 0.5 ** (lost**4)
        return self._dwell(objects, aligned, view)

    def _view(self, objects: Sequence[Sighting], gaze: Gaze, aligned: AlignedGaze) -> Floats:
        settings, info = self._settings, aligned.info
        evidence = min(1.0, len(gaze) / aligned.gaze_rate_hz / FULL_EVIDENCE_S)
        gaze = gaze[:: -max(1, round(SPACING_S * aligned.gaze_rate_hz))][::-1]
        weights = np.exp((gaze.time - gaze.time[-1]) / settings.recency_s)
        boxes = np.array([item.box for item in objects])
        prior = np.array([item.score for item in objects]) ** 2
        shares = sample_shares(gaze.xy, boxes, info.pixels(settings.gaze_error_deg), prior)
        on_each = weights @ shares
        on_any = on_each.sum()
        p_any = on_any / (on_any + ELSEWHERE_WEIGHT * (weights.sum() - on_any))
        p_any = min(p_any, shares[gaze.time > gaze.time[-1] - LET_GO_S].sum(axis=1).max())
        odds = (on_each / on_any) ** AGREEMENT
        return evidence * p_any * odds / odds.sum()
