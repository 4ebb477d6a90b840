"""Tells that an object has been taken, swapped or covered, before the slow detector can."""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.optical_flow import grey
from girsdf_ros.core.records import Floats, Pixels

GRID = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(-1, 2)
POSES = np.array(
    list(product((-0.15, 0, 0.15), (-0.08, 0, 0.08), (-0.06, 0, 0.06), (0.88, 1, 1.12)))
)
"""How an object may sit in its box once the wearer has moved: turned, in radians; shifted across
and down, in box sizes; and scaled."""
NOISE = 3.0
"""In grey levels."""
LOST_CONTRAST = 0.75
OTHER_COLOUR = 0.1
"""A box has changed colour if the share of red, green or blue has changed by this much."""
DARK = 60.0
"""Added to the brightness before taking those shares, since near black they are noise."""


def looks_different(
    earlier: Pixels, earlier_boxes: Floats, later: Pixels, later_boxes: Floats
) -> NDArray[np.bool_]:
    """`differ`, for boxes in two softened images."""
    return differ(samples_of(earlier, earlier_boxes), samples_of(later, later_boxes))


def differ(earlier: Pixels, later: Pixels, tolerance: float = LOST_CONTRAST) -> NDArray[np.bool_]:
    """Whether each box's samples have changed by `tolerance` of their contrast, or in colour.
    A change of brightness alone does not count, nor do samples outside either image."""
    before, after = earlier[..., :3], later[..., :3]
    shown = (earlier[..., 3] & later[..., 3]).astype(bool)
    weights = shown / np.maximum(shown.sum(axis=1, keepdims=True), 1)

    def contrast(values: Floats) -> Floats:
        mean = (weights * values).sum(axis=1, keepdims=True)
        return (weights * np.abs(values - mean)).sum(axis=1)

    def colour(samples: Pixels) -> Floats:
        mean = (weights[:, None] @ samples)[:, 0] + DARK / 3
        shares: Floats = mean / mean.sum(axis=1, keepdims=True)
        return shares

    then, now = grey(before).astype(float), grey(after).astype(float)
    reshaped = contrast(now - then) > np.maximum(tolerance * contrast(then), NOISE)
    recoloured = np.abs(colour(after) - colour(before)).max(axis=1) > OTHER_COLOUR
    return np.asarray(reshaped | recoloured)


def differs_in_any_pose(earlier: Pixels, image: Pixels, box: Floats, tolerance: float) -> bool:
    """`differ`, for one box's samples, unless a slight change of viewpoint explains it."""
    size, middle = box[2:] - box[:2], complex(*(box[:2] + box[2:]) / 2)
    offsets = (GRID - 0.5 + POSES[:, None, 1:3]) * size @ np.array([1, 1j])
    points = middle + offsets * POSES[:, 3:] * np.exp(1j * POSES[:, :1])
    later = _sampled(image, np.dstack([points.real, points.imag]))
    return bool(differ(np.broadcast_to(earlier, later.shape).copy(), later, tolerance).all())


def softened(image: Pixels) -> Pixels:
    """Blurs an image for `samples_of`, so that a box that is a pixel or two off still matches."""
    return np.asarray(cv2.blur(image, (5, 5)), np.uint8)


def samples_of(image: Pixels, boxes: Floats) -> Pixels:
    """For each box and each point of a grid on it: blue, green, red, and 1 if it is in view."""
    return _sampled(image, boxes[:, None, :2] + GRID * (boxes[:, 2:] - boxes[:, :2])[:, None])


def _sampled(image: Pixels, points: Floats) -> Pixels:
    x, y = points.astype(np.float32).transpose(2, 0, 1)
    shown = (x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)
    return np.dstack([np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR), np.uint8), shown])
