"""Detects gaze that drifts steadily one way. Reading looks like this when noise hides its steps."""

import numpy as np

from girsdf_ros.core.records import FrameInfo, Gaze

PARTS, PART_S = 5, (0.25, 0.4)
"""Recent gaze is cut into this many parts, of either length, and must advance from each to the
next. Together they are longer than a beat of nystagmus."""
LEAST_DEG = 2.0
UNEVENNESS = 0.7
"""Each advance must be within this share of the mean advance."""


def creeps(gaze: Gaze, info: FrameInfo) -> bool:
    """Whether gaze has been drifting up to this frame. `gaze` has no lost samples."""
    return any(_advances(gaze, info, part_s) for part_s in PART_S)


def _advances(gaze: Gaze, info: FrameInfo, part_s: float) -> bool:
    edges = gaze.time.searchsorted(info.time - part_s * np.arange(PARTS, -1, -1), side="right")
    if not (counts := np.diff(edges)).all():
        return False
    places = np.add.reduceat(gaze.xy, edges[:-1]) / counts[:, None]
    whole = places[-1] - places[0]
    squared = whole @ whole
    uneven = ((np.diff(places, axis=0) * (PARTS - 1) - whole) ** 2).sum(axis=1).max()
    return bool(squared >= info.pixels(LEAST_DEG) ** 2 and uneven <= UNEVENNESS**2 * squared)
