"""Which object a gaze sample is on."""

import numpy as np

from girsdf_ros.records import Floats


def sample_shares(xy: Floats, boxes: Floats, error_px: float) -> Floats:
    """How far each sample (row) is a look at each box (column); the rest of a row is no target.

    Distance from a box decides whether a sample can be on it at all. Boxes that compete share it by
    the density of a look at each, which lets a small object be chosen in front of a large one.
    """
    half_size = (boxes[:, 2:] - boxes[:, :2]) / 2
    variance = (half_size / 1.5) ** 2 + error_px**2
    outside = np.zeros((len(xy), len(boxes)))
    log_density = outside - 0.5 * np.log(variance.prod(axis=1))
    for axis in range(2):
        offset = np.abs(xy[:, axis, None] - (boxes[:, axis] + half_size[:, axis]))
        outside += np.maximum(offset - half_size[:, axis], 0) ** 2
        log_density -= 0.5 * offset**2 / variance[:, axis]
    log_near = -0.25 * outside / error_px**2
    log_density += log_near
    density = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    shares: Floats = np.exp(log_near) * density / density.sum(axis=1, keepdims=True)
    return shares
