"""Fits a shape that stands on the table to a detector's box, once for each possible yaw."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from girsdf_ros.arm.locator.corners import sample
from girsdf_ros.arm.locator.layout import Kind
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.locator.shapes import LOPSIDED, SHAPES
from girsdf_ros.core.records import Floats, Pixels

TURNS = 36
PROPORTION = 0.25
"""The standard deviation of each side on its own, as a share of the kind's spread."""
DELTA = 1e-5
OUTLINE_POINTS = 64
OUTLINE_REACH_PX = 3
CLEAR_EDGE = 12.0
"""Grey levels across three pixels. Stronger edges count little more, or printed text would win."""


class Fit(NamedTuple):
    """A row for each of `yaws(kind)`."""

    states: Floats
    """x, y, and the logarithms of length, width and height relative to the kind's."""
    misfit: Floats
    """Chi-squared of the box and of the proportions."""
    variance: Floats
    """The variance of x plus that of y."""


@cache
def yaws(kind: Kind) -> Floats:
    if kind.shape in LOPSIDED:
        return np.linspace(0, 2 * np.pi, TURNS, endpoint=False)
    is_round = kind.shape != "block" and kind.size[0] == kind.size[1]
    return np.linspace(0, np.pi, 1 if is_round else TURNS, endpoint=False)


def stand(kind: Kind, states: Floats, unit_points: Floats, table_z: float) -> Floats:
    """Points of the shape in the base frame, for each yaw's state."""
    cos, sin = np.cos(yaws(kind))[:, None], np.sin(yaws(kind))[:, None]
    x, y, z = np.moveaxis(unit_points * (np.exp(states[..., None, 2:]) * kind.size), -1, 0)
    moved = states[..., :1] + cos * x - sin * y, states[..., 1:2] + sin * x + cos * y
    return np.stack([*moved, z + table_z], axis=-1)


def fit_box(kind: Kind, box: Floats, error_px: Floats, pose: Pose, start: Floats) -> Fit:
    """Gauss-Newton from `start`, a point on the table. `error_px` is for each side of the box."""
    shape, prior = np.concatenate(SHAPES[kind.shape]), _prior(kind)
    states = np.tile([*start[:2], 0.0, 0.0, 0.0], (len(yaws(kind)), 1))
    deltas = DELTA * np.eye(6, 5, -1)[:, None]
    for _ in range(4):
        pixels = pose.project(stand(kind, states, shape, start[2]))
        touching = shape[np.hstack([pixels.argmin(axis=1), pixels.argmax(axis=1)])]
        varied = pose.project(stand(kind, states + deltas, touching, start[2]))
        sides = (varied[..., [0, 1, 2, 3], [0, 1, 0, 1]] - box) / error_px
        jacobian = (sides[1:] - sides[0]).transpose(1, 0, 2) / DELTA
        covariance = np.linalg.inv(jacobian @ jacobian.transpose(0, 2, 1) + prior)
        gradient = (jacobian @ sides[0][..., None])[..., 0] + states @ prior
        step = -(covariance @ gradient[..., None])[..., 0].clip(-0.5, 0.5)
        states = states + step
    residual = sides[0] + (step[:, None] @ jacobian)[:, 0]
    misfit = (residual**2).sum(axis=1) + (states @ prior * states).sum(axis=1)
    return Fit(states, misfit, covariance[:, 0, 0] + covariance[:, 1, 1])


@cache
def _prior(kind: Kind) -> Floats:
    """The inverse covariance of the states. A round thing stays round."""
    own = np.eye(3)
    if kind.shape == "mug" or len(yaws(kind)) == 1:
        own[0, 1] = own[1, 0] = 0.99
    prior = 1e-6 * np.eye(5)
    prior[2:, 2:] = np.linalg.inv(kind.spread**2 * (0.25 + PROPORTION**2 * own))
    return prior


def outline_support(kind: Kind, fit: Fit, pose: Pose, table_z: float, image: Pixels) -> Floats:
    """The share of each yaw's outline that lies along an edge in the picture. A box alone cannot
    tell a banana that points left from one that points right."""
    parts = [pose.project(stand(kind, fit.states, part, table_z)) for part in SHAPES[kind.shape]]
    corner = np.min([part.min(axis=(0, 1)) for part in parts], axis=0) - 1
    size = np.max([part.max(axis=(0, 1)) for part in parts], axis=0) - corner + 2
    if size.max() > max(image.shape):
        return np.zeros(len(fit.states))
    polygons = [(part - corner).round().astype(np.int32) for part in parts]
    outlines = []
    for turn in zip(*polygons, strict=True):
        mask = np.zeros(size[::-1].astype(int), np.uint8)
        for polygon in turn:
            cv2.fillConvexPoly(mask, cv2.convexHull(polygon), (1,))
        contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
        outlines.append(contour[np.arange(OUTLINE_POINTS) * len(contour) // OUTLINE_POINTS, 0])
    points = np.array(outlines) + corner
    along = np.roll(points, 1, axis=1) - np.roll(points, -1, axis=1)
    along /= np.linalg.norm(along, axis=-1, keepdims=True).clip(1e-6)
    across = along[..., ::-1] * (1, -1)
    offsets = np.arange(-OUTLINE_REACH_PX - 1.5, OUTLINE_REACH_PX + 2)[:, None]
    # Summed along the outline, an edge that only crosses it cancels out.
    probes = points[:, :, None] + offsets * across[:, :, None]
    shifted = [sample(image, probes + shift * along[:, :, None]) for shift in (-4, -2, 0, 2, 4)]
    profiles = np.mean(shifted, axis=0)
    contrast = np.abs(profiles[..., 3:] - profiles[..., :-3]).max(axis=-1)
    return (contrast / (contrast + CLEAR_EDGE)).mean(axis=1)
