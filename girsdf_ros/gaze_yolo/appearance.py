"""Tells that an object has been taken or covered, before the slow detector can."""

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.common.records import Floats, Pixels

GRID = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)
NOISE = 3.0
"""In grey levels."""
LOST_CONTRAST = 0.75


def looks_different(
    earlier: Pixels, earlier_boxes: Floats, later: Pixels, later_boxes: Floats
) -> NDArray[np.bool_]:
    """Whether each box has changed by about as much as its contents stood out. A change of
    brightness alone does not count, and neither does what either image cuts off."""
    before, shown_before = _samples(earlier, earlier_boxes)
    after, shown_after = _samples(later, later_boxes)
    shown = shown_before & shown_after
    weights = shown / shown.sum(axis=1, keepdims=True).clip(1)

    def contrast(values: Floats) -> Floats:
        mean = (weights * values).sum(axis=1, keepdims=True)
        return (weights * np.abs(values - mean)).sum(axis=1)

    return contrast(after - before) > np.maximum(LOST_CONTRAST * contrast(before), NOISE)


def _samples(grey: Pixels, boxes: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    points = boxes[:, None, :2] + GRID * (boxes[:, 2:] - boxes[:, :2])[:, None]
    x, y = points.astype(np.float32).transpose(2, 0, 1)
    # Blurred, so that a box that is a pixel or two off still matches.
    values = cv2.remap(cv2.blur(grey, (5, 5)), x, y, cv2.INTER_LINEAR)
    shown = (x >= 0) & (y >= 0) & (x <= grey.shape[1] - 1) & (y <= grey.shape[0] - 1)
    return values.astype(float), shown
