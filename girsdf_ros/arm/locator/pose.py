"""The scene camera in the arm's base frame: its lens, its pose, and the pose's covariance."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.arm.locator import fisheye
from girsdf_ros.core.camera import EQUIDISTANT, Camera
from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.records import Floats

WIDEST_SLOPE = 2.0
"""The largest tangent of a ray to the optical axis. Beyond it, a Neon's lens model folds back."""
SLOPES = np.linspace(0, 2 * WIDEST_SLOPE, 801)
DRIFT_M_PER_S, DRIFT_PER_TURN = 0.006, 0.02
"""Assumed drift between tags: head motion is treated as a pure rotation, and is not exact."""


def to_rays(camera: Camera, pixels: Floats) -> Floats:
    """In the camera's axes, with z = 1."""
    if camera.model == EQUIDISTANT:
        return fisheye.to_rays(camera, pixels)
    focal, radii = np.array([camera.fx, camera.fy]), _radii(camera)
    wanted = np.reshape(pixels, (-1, 2))
    aim, rays = (wanted - (camera.cx, camera.cy)) / focal, np.ones((len(wanted), 3))
    # A lookup table undoes the radial distortion, and iterating undoes the small tangential one.
    # OpenCV's own iteration is pixels off near the corners of these lenses.
    for _ in range(3):
        radius = np.hypot(aim[:, :1], aim[:, 1:]).clip(1e-9)
        rays[:, :2] = aim * np.interp(radius, radii, SLOPES) / radius
        aim = aim + (wanted - to_pixels(camera, rays)) / focal
    return rays


@lru_cache(4)
def _radii(camera: Camera) -> Floats:
    return np.maximum.accumulate(SLOPES * _gain(camera, SLOPES.clip(max=WIDEST_SLOPE) ** 2))


def _gain(camera: Camera, r2: Floats) -> Floats:
    k1, k2, _, _, k3, k4, k5, k6 = camera.distortion
    return (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))


def to_pixels(camera: Camera, rays: Floats) -> Floats:
    """As cv2.projectPoints, but without the Jacobian that it always works out."""
    if camera.model == EQUIDISTANT:
        return fisheye.to_pixels(camera, rays)
    depth = np.maximum(rays[..., 2], 1e-3)
    x, y = rays[..., 0] / depth, rays[..., 1] / depth
    if any(camera.distortion):
        p1, p2 = camera.distortion[2:4]
        r2 = np.minimum(x * x + y * y, WIDEST_SLOPE**2)
        gain = _gain(camera, r2) + 2 * (p1 * y + p2 * x).clip(-0.1, 0.1)
        x, y = x * gain + p2 * r2, y * gain + p1 * r2
    return np.stack([camera.fx * x + camera.cx, camera.fy * y + camera.cy], axis=-1)


@dataclass(frozen=True)
class Pose:
    camera: Camera
    rotation: Floats
    """From the camera's axes to the base's."""
    head: Floats
    covariance: Floats
    """6 x 6: a small rotation about the head, then a translation, in the base's axes."""
    age_s: float = 0.0
    """The time since the frame whose tags gave the pose; head motion has updated it since."""

    def project(self, points: Floats) -> Floats:
        return to_pixels(self.camera, (points - self.head) @ self.rotation)

    def rays(self, pixels: Floats) -> Floats:
        rays = to_rays(self.camera, pixels) @ self.rotation.T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def reach(self, rays: Floats, height: float) -> Floats:
        """How far each ray goes before it is down to that height; very far if it never is."""
        return np.asarray((self.head[2] - height) / np.maximum(-rays[:, 2], 1e-6))

    def faces(self, points: Floats) -> bool:
        """Whether they are all in front of the camera."""
        return bool(((points - self.head) @ self.rotation[:, 2] > 0).all())

    def shows(self, points: Floats) -> bool:
        """Whether they are all in the picture."""
        pixels, size = self.project(points), (self.camera.width, self.camera.height)
        return self.faces(points) and bool(((pixels > 0) & (pixels < size)).all())

    def nudged(self, step: Floats) -> Self:
        turn = cv2.Rodrigues(step[:3])[0]
        return replace(self, rotation=turn @ self.rotation, head=self.head + step[3:])

    def carried(self, homography: Floats, seconds: float) -> Self:
        """The pose after the picture has moved by `homography`."""
        size = np.array([self.camera.width, self.camera.height])
        grid = size * np.array([(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)])
        turn = Rotation.align_vectors(self.rays(grid), self.rays(warp_points(grid, homography)))[0]
        drift = np.repeat([DRIFT_PER_TURN * turn.magnitude(), DRIFT_M_PER_S * seconds], 3)
        covariance = self.covariance + np.diag(drift**2)
        rotation = turn.as_matrix() @ self.rotation
        return replace(self, rotation=rotation, covariance=covariance, age_s=seconds)

    def variance_at(self, point: Floats) -> float:
        """The variance that the pose's error adds to a point found at a known height."""
        ray = point - self.head
        moved = np.hstack([np.cross(np.eye(3), ray).T, np.eye(3)])
        slid = moved[:2] - np.outer(ray[:2] / min(ray[2], -1e-3), moved[2])
        return float(np.trace(slid @ self.covariance @ slid.T))
