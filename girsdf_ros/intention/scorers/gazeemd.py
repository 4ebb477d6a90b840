"""GazeEMD, Eq. 1-4: do gaze's distances from a box's centre resemble those of a look at it?"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import AlignedGaze, Floats
from girsdf_ros.intention.labels import plain, split_labels
from girsdf_ros.intention.scorers.baseline import Baseline, contain, frontmost, last_look
from girsdf_ros.intention.scorers.scorer import Sighting

_SPREAD = NormalDist(sigma=0.25)
_QUANTILES = [_SPREAD.inv_cdf(0.5 + (_SPREAD.cdf(0.5) - 0.5) * (i + 0.5) / 8) for i in range(8)]
HYPOTHETICAL = np.array(list(product(_QUANTILES, repeat=2)))
"""Offsets from the centre, in box sizes, of a Gaussian cut off at the box. The paper draws them at
random; these are quantiles of one quadrant, so results repeat."""
ANY_LABEL = "*"


class GazeEmd(Baseline):
    def __init__(self, settings: GazeYoloSettings) -> None:
        super().__init__(settings)
        self._fitted = read_thresholds(settings.emd_thresholds)

    def choose(
        self, objects: Sequence[Sighting], boxes: Floats, aligned: AlignedGaze
    ) -> int | None:
        xy = last_look(aligned, self.settings.look_s).xy
        if not objects or not len(xy):
            return None
        distance = distances(boxes, xy)
        # Eq. 4 tests only the nearest object against its threshold. We test all, or a small
        # neighbour that fails would hide a large object that passes.
        passing = distance < self._thresholds(objects, boxes, aligned)
        if not passing.any():
            return None
        best = int(np.where(passing, distance, np.inf).argmin())
        under_gaze = passing & contain(boxes, np.sort(xy, axis=0)[len(xy) // 2])
        return frontmost(boxes, under_gaze) if under_gaze[best] else best

    def _thresholds(
        self, objects: Sequence[Sighting], boxes: Floats, aligned: AlignedGaze
    ) -> Floats:
        """The fitted ones, or else the distance of gaze that rests one error beyond a corner."""
        corner = np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T) / 2
        error = aligned.info.pixels(self.settings.gaze_error_deg)
        untrained = corner + error - hypothetical_radii(boxes).mean(axis=1)
        other = self._fitted.get(ANY_LABEL, math.nan)
        fitted = np.array([self._fitted.get(threshold_key(o.label), other) for o in objects])
        return np.where(np.isnan(fitted), untrained, fitted * aligned.info.pixels(1))


def hypothetical_radii(boxes: Floats) -> Floats:
    return np.sqrt((boxes[:, 2:] - boxes[:, :2]) ** 2 @ (HYPOTHETICAL**2).T)


def distances(boxes: Floats, xy: Floats) -> Floats:
    """Eq. 3 for each box, in pixels. In one dimension it is the area between quantile functions."""
    x, y = (boxes[:, :2] + boxes[:, 2:]).T[:, :, None] / 2
    actual = np.sort(np.sqrt((xy[:, 0] - x) ** 2 + (xy[:, 1] - y) ** 2))
    hypothetical = np.sort(hypothetical_radii(boxes))
    from_actual, from_hypothetical, mass = _flow(len(xy), len(HYPOTHETICAL))
    work: Floats = np.abs(actual[:, from_actual] - hypothetical[:, from_hypothetical]) @ mass
    return work


@lru_cache(512)
def _flow(m: int, n: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Which of `m` sorted values sends how much to which of `n`."""
    edges = np.union1d(np.arange(m + 1) * n, np.arange(n + 1) * m)
    return edges[:-1] // n, edges[:-1] // m, np.diff(edges) / (m * n)


@lru_cache(1024)
def threshold_key(label: str) -> str:
    return plain(label.replace(",", " "))


def read_thresholds(text: str) -> dict[str, float]:
    thresholds = {}
    for entry in split_labels(text):
        label, equals, number = entry.rpartition("=")
        try:
            degrees = float(number)
        except ValueError:
            degrees = math.nan
        if not (equals and degrees >= 0):
            raise UserError(
                f"gaze_yolo.emd_thresholds cannot hold {entry!r}; give degrees for each label, "
                "as in 'cup=3.5, bottle=4'."
            )
        thresholds[threshold_key(label)] = degrees
    return thresholds


def write_thresholds(thresholds: Mapping[str, float]) -> str:
    return ", ".join(f"{label}={degrees:.6g}" for label, degrees in sorted(thresholds.items()))
