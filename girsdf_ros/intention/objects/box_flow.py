"""Measures how far boxes are from where their contents have gone, by optical flow."""

import numpy as np

from girsdf_ros.core.optical_flow import follow_points
from girsdf_ros.core.records import Floats, Pixels

PROBES = np.array([(x, y) for y in (0.25, 0.5, 0.75) for x in (0.25, 0.5, 0.75)])
"""The points of each box that are followed, as shares of its size."""
AGREEMENT_PX, LEAST_AGREEING = 2.0, 4


def box_shifts(earlier: Pixels, earlier_boxes: Floats, later: Pixels, guesses: Floats) -> Floats:
    """The x and y to add to each guessed box in `later`; zero where too few probes agree.

    Both images are grey.
    """
    start, guess = _probes(earlier_boxes), _probes(guesses)
    end, found = follow_points(earlier, later, start, guess, window=11, levels=2)
    shifts, found = (end - guess).reshape(len(guesses), -1, 2), found.reshape(len(guesses), -1)
    close = np.linalg.norm(shifts[:, :, None] - shifts[:, None], axis=-1) < AGREEMENT_PX
    close &= found[:, :, None] & found[:, None]
    agreeing = close[np.arange(len(close)), close.sum(axis=2).argmax(axis=1)]
    support = agreeing.sum(axis=1, keepdims=True)
    total = np.where(agreeing[..., None], shifts, 0).sum(axis=1)
    return np.where(support >= LEAST_AGREEING, total / np.maximum(support, 1), 0.0)


def _probes(boxes: Floats) -> Floats:
    return (boxes[:, None, :2] + PROBES * (boxes[:, 2:] - boxes[:, :2])[:, None]).reshape(-1, 2)
