"""Tells that an object has been taken, swapped or covered, before the slow detector can."""

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.common.optical_flow import grey
from girsdf_ros.common.records import Floats, Pixels

GRID = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)
NOISE = 3.0
"""In grey levels."""
LOST_CONTRAST = 0.75
OTHER_COLOUR = 0.1
"""In any primary's share of the light."""
DARK = 60.0
"""Added to that light, since near black the shares are noise."""


def looks_different(
    earlier: Pixels, earlier_boxes: Floats, later: Pixels, later_boxes: Floats
) -> NDArray[np.bool_]:
    """Whether each box has changed by about as much as its contents stood out, or changed colour.
    A change of brightness alone does not count, and neither does what either image cuts off."""
    before, shown_before = _samples(earlier, earlier_boxes)
    after, shown_after = _samples(later, later_boxes)
    shown = shown_before & shown_after
    weights = shown / np.maximum(shown.sum(axis=1, keepdims=True), 1)

    def contrast(values: Floats) -> Floats:
        mean = (weights * values).sum(axis=1, keepdims=True)
        return (weights * np.abs(values - mean)).sum(axis=1)

    def colour(samples: Pixels) -> Floats:
        mean = (weights[:, None] @ samples)[:, 0] + DARK / 3
        shares: Floats = mean / mean.sum(axis=1, keepdims=True)
        return shares

    then, now = grey(before).astype(float), grey(after).astype(float)
    reshaped = contrast(now - then) > np.maximum(LOST_CONTRAST * contrast(then), NOISE)
    recoloured = np.abs(colour(after) - colour(before)).max(axis=1) > OTHER_COLOUR
    return np.asarray(reshaped | recoloured)


def softened(image: Pixels) -> Pixels:
    """What `looks_different` takes, so that a box that is a pixel or two off still matches."""
    return np.asarray(cv2.blur(image, (5, 5)), np.uint8)


def _samples(image: Pixels, boxes: Floats) -> tuple[Pixels, NDArray[np.bool_]]:
    points = boxes[:, None, :2] + GRID * (boxes[:, 2:] - boxes[:, :2])[:, None]
    x, y = points.astype(np.float32).transpose(2, 0, 1)
    shown = (x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)
    return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR), np.uint8), shown
