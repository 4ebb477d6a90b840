"""Surfaces as grids of points, of shape (along, around, 3), closed around their second axis."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from girsdf_ros.core.records import Floats

ALONG, AROUND = 200, 160
ANGLES = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)
TRIM_M = 0.006
"""Parts after an object's first, such as a label, are painted as if this much nearer."""


def curve(knots: ArrayLike) -> Floats:
    """A smooth curve through the knots that never overshoots them."""
    points = np.asarray(knots, dtype=float)
    length = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    return np.asarray(PchipInterpolator(length, points)(np.linspace(0, length[-1], ALONG)))


def arc(radius_x: float, radius_y: float, start_deg: float, end_deg: float) -> Floats:
    """Part of an ellipse about the origin."""
    angle = np.radians(np.linspace(start_deg, end_deg, ALONG))
    return np.stack([radius_x * np.cos(angle), radius_y * np.sin(angle)], axis=-1)


def lathe(profile: Floats) -> Floats:
    """Spin (radius, height) pairs about z. A rising profile faces outwards."""
    radius, height = profile[:, :1], profile[:, 1:]
    coordinates = np.broadcast_arrays(radius * np.cos(ANGLES), radius * np.sin(ANGLES), height)
    return np.stack(coordinates, axis=-1)


def block(width: float, depth: float, height: float) -> Floats:
    """A cuboid that stands on the origin."""
    top = 100 * height / min(width, depth)
    square = lathe(curve([(0, 0), (49, 0), (50, 1), (50, top - 1), (49, top), (0, top)]))
    square[..., :2] /= np.maximum(np.abs(np.cos(ANGLES)), np.abs(np.sin(ANGLES)))[:, None]
    return np.asarray(square * [width / 100, depth / 100, height / top])


def tube(path: Floats, radius: Floats | float) -> Floats:
    """Sweep a section along (x, z) pairs. `radius` broadcasts to (along, around)."""
    spine = np.insert(path, 1, 0, axis=1)
    side = np.array([0.0, 1.0, 0.0])
    normal = np.cross(unit(np.gradient(spine, axis=0)), side)
    ring = side * np.cos(ANGLES)[:, None] + normal[:, None] * np.sin(ANGLES)[:, None]
    return np.asarray(spine[:, None] + ring * np.asarray(radius)[..., None])


def facets(grid: Floats) -> Floats:
    """The four corners of each cell, of shape (along - 1, around, 4, 3)."""
    beside = np.roll(grid, -1, axis=1)
    return np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=2)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-15))
