"""Finds the saccades that take gaze from one resting place to another.

They may be smaller than the tracker's noise from sample to sample, so no threshold on speed would
find them. Instead, a jump and a glide are both fitted to the gaze around each moment.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Gaze

SIDE_S, LEAST_SIDE_SAMPLES = 0.12, 3
"""How much gaze before and after a moment shows whether it jumped then."""
LEAST_STEP_DEG = 0.4
SIGNIFICANCE = 4.0
"""A jump is at least this many standard errors long."""
SHARPER = 1.05
"""A jump must fit this many times as well as a glide. For a clean saccade the ratio is 1.3."""
KEPT = 0.6
"""The share of a jump that must remain between the fixations. Nystagmus drifts all the way back."""
APART = 2.0
"""A step must be this many times the spread of the steadier of its two fixations."""

Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Step:
    """From the middle of one fixation to that of the next. Points are x + iy, in pixels."""

    time: float
    start: complex
    end: complex

    @property
    def vector(self) -> complex:
        return self.end - self.start


def find_steps(gaze: Gaze, degree_px: float) -> list[Step]:
    """In time order. `gaze` has no lost samples."""
    if len(gaze) <= 2 * LEAST_SIDE_SAMPLES:
        return []
    period = float(np.sort(np.diff(gaze.time))[len(gaze) // 2 - 1])
    points = gaze.xy[:, 0] + 1j * gaze.xy[:, 1]
    side = max(LEAST_SIDE_SAMPLES, round(SIDE_S / period))
    if not (jumps := _jumps(points, side, LEAST_STEP_DEG * degree_px)):
        return []
    parts = [points[after + 1 : until] for after, until in pairwise([-1, *jumps, len(points)])]
    fixations = [(complex(part.mean()), float(part.std())) for part in parts]
    return [
        Step(float(gaze.time[index]), start, end)
        for (index, jump), ((start, spread), (end, next_spread)) in zip(
            jumps.items(), pairwise(fixations), strict=True
        )
        if ((end - start) / jump).real > KEPT
        and abs(end - start) > APART * min(spread, next_spread)
    ]


def _jumps(points: Points, side: int, least_px: float) -> dict[int, complex]:
    """Each jump's direction and length, by the index of the sample in its middle, in order."""
    # That sample is left out of the fits, since the eye may be on its way.
    offsets = np.delete(np.arange(-side, side + 1), side)
    windows = points[np.arange(side, len(points) - side)[:, None] + offsets]
    windows -= windows.mean(axis=1, keepdims=True)
    vectors = (windows * np.sign(offsets)).sum(axis=1) / side
    lengths = np.abs(vectors)
    # The sums of squares that each shape explains.
    by_jump = lengths**2 * side / 2
    by_glide = np.abs((windows * offsets).sum(axis=1)) ** 2 / (offsets**2).sum()
    variance = ((np.abs(windows) ** 2).sum(axis=1) - by_jump) / (4 * side - 4)
    is_jump = (lengths > least_px) & (
        by_jump > np.maximum(SHARPER * by_glide, SIGNIFICANCE**2 * variance)
    )

    chosen: list[int] = []
    for row in sorted(np.flatnonzero(is_jump).tolist(), key=lambda row: -lengths[row]):
        if all(abs(row - other) > side for other in chosen):
            chosen.append(row)
    return {row + side: complex(vectors[row]) for row in sorted(chosen)}
