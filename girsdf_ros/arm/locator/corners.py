"""A tag's corners from its four edges.

OpenCV still reads a tag when an object hides one of its corners, and then puts that corner pixels
off. An edge can be found as long as most of it is in view.
"""

import cv2
import numpy as np

from girsdf_ros.arm.locator.cards import SQUARE, onto
from girsdf_ros.arm.locator.pose import to_pixels, to_rays
from girsdf_ros.core.camera import Camera
from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.records import Floats, Pixels

ALONG = np.linspace(0.1, 0.9, 16)
ACROSS = np.linspace(-0.1, 0.1, 33)
"""As shares of the tag's side. The black border and the white around it are each an eighth."""
STRAIGHT_PX = 0.5
LEAST_STRAIGHT = 10


def sample(image: Pixels, points: Floats) -> Floats:
    flat = points.reshape(len(points), -1, 2).astype(np.float32)
    grey = cv2.remap(image, flat, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(grey, float).reshape(points.shape[:-1])


def exact_corners(image: Pixels, rough: Floats, camera: Camera) -> Floats | None:
    """None if too much of an edge is hidden."""
    sides = np.roll(SQUARE, -1, axis=0) - SQUARE
    on_edge = SQUARE[:, None] + ALONG[:, None] * sides[:, None]
    outwards = (2 * SQUARE + sides)[:, None]
    to_ideal = onto(to_rays(camera, rough)[:, :2])

    def rays(points: Floats) -> Floats:
        return np.insert(warp_points(points, to_ideal), 2, 1, axis=-1)

    probes = on_edge[:, :, None] + ACROSS[:, None] * outwards[:, None]
    rises = np.diff(sample(image, to_pixels(camera, rays(probes))), axis=-1)
    weights = (rises - 0.4 * rises.max(axis=-1, keepdims=True)).clip(1e-9)
    offsets = weights @ (ACROSS[1:] + ACROSS[:-1]) / 2 / weights.sum(axis=-1)
    edges = rays(on_edge + offsets[..., None] * outwards)
    lines = [_line(edge, STRAIGHT_PX / camera.fx) for edge in edges]
    if len(found := [line for line in lines if line is not None]) < 4:
        return None
    crossings = np.cross(np.roll(found, 1, axis=0), found)
    return to_pixels(camera, crossings / crossings[:, 2:])


def _line(points: Floats, tolerance: float) -> Floats | None:
    """The line that most of the homogeneous points are on."""
    first, second = np.triu_indices(len(points), len(points) // 3)
    lines = np.cross(points[first], points[second])
    close = np.abs(lines @ points.T) < tolerance * np.hypot(lines[:, :1], lines[:, 1:2])
    straight = points[close[close.sum(axis=1).argmax()]]
    if len(straight) < LEAST_STRAIGHT:
        return None
    middle = straight.mean(axis=0)
    return np.cross(middle, np.linalg.svd(straight - middle, full_matrices=False)[2][0])
