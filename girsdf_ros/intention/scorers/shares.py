"""Which object a gaze sample is on, given that the eye tracker is usually a little off."""

import numpy as np

from girsdf_ros.core.records import Floats

LOOK_SPREAD = 0.2
"""Standard deviation of looks around an object's middle, as a share of half its box."""
TAIL = 4.0
"""Degrees of freedom of the error's Student distribution. Trackers are sometimes far off."""
REACH = 1.7
"""A sample this many gaze errors outside the nearest box has even odds of being on no object."""
BEHIND = 0.5
"""Where boxes overlap, the smaller is taken to be in front. The larger box's weight is multiplied
by (small area / large area) ** BEHIND."""


def sample_shares(
    xy: Floats, boxes: Floats, error_px: float, prior: Floats | float = 1.0
) -> Floats:
    """The probability that each sample (row) is a look at each box (column), or else at none.

    The distance to the nearest box decides whether a sample is on an object at all. The boxes then
    share it by their distance and the density of a look at each.
    """
    half_size = (boxes[:, 2:] - boxes[:, :2]) / 2
    variance = (LOOK_SPREAD * half_size) ** 2 + error_px**2
    squares = (xy.clip(-1e6, 1e6)[:, None] - (boxes[:, :2] + half_size)) ** 2 / variance
    density = (1 + (squares[..., 0] + squares[..., 1]) / TAIL) ** (-TAIL / 2 - 1)
    outside = distances_outside(xy, boxes)
    near = 1 / (1 + (outside / (REACH * error_px)) ** 4)
    density *= prior * near / np.sqrt(variance[:, 0] * variance[:, 1])

    area = half_size[:, 0] * half_size[:, 1] + 1
    front_area = np.where(outside == 0, area, np.inf).min(axis=1, keepdims=True)
    density *= np.where(outside == 0, front_area / area, 1) ** BEHIND
    return density * (near.max(axis=1) / density.sum(axis=1))[:, None]


def distances_outside(xy: Floats, boxes: Floats) -> Floats:
    """From each sample (row) to each box (column); 0 inside it."""
    xy = xy.clip(-1e6, 1e6)[:, None]
    gap = np.maximum(np.maximum(boxes[:, :2] - xy, xy - boxes[:, 2:]), 0)
    return np.hypot(gap[..., 0], gap[..., 1])
