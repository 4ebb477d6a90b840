"""The scene camera in the arm's base frame: its lens, its pose, and how sure that is."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.common.camera import Camera
from girsdf_ros.common.geometry import warp_points
from girsdf_ros.common.records import Floats

WIDEST_SLOPE = 2.5
"""Of a ray to the optical axis. No lens model was fitted further out, where some fold back."""
DRIFT_M_PER_S, DRIFT_PER_TURN = 0.012, 0.04
"""Head motion is a turn as the pictures show it: it misses the head's shift, and some of the turn."""


def to_rays(camera: Camera, pixels: Floats) -> Floats:
    """In the camera's axes, with z = 1."""
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    # The five iterations of undistortPoints leave the corners of these lenses pixels off.
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-3)
    points = np.array(pixels, float).reshape(-1, 1, 2)
    ideal = cv2.undistortImagePoints(points, matrix, np.array(camera.distortion), None, until)
    return (
        np.pad(ideal.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1) @ np.linalg.inv(matrix).T
    )


def to_pixels(camera: Camera, rays: Floats) -> Floats:
    """As cv2.projectPoints, which takes ten times as long over a Jacobian that is not wanted."""
    depth = np.maximum(rays[..., 2], 1e-3)
    x, y = rays[..., 0] / depth, rays[..., 1] / depth
    if any(camera.distortion):
        k1, k2, p1, p2, k3, k4, k5, k6 = camera.distortion
        r2 = np.minimum(x * x + y * y, WIDEST_SLOPE**2)
        gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        gain += 2 * (p1 * y + p2 * x).clip(-0.1, 0.1)
        x, y = x * gain + p2 * r2, y * gain + p1 * r2
    return np.stack([camera.fx * x + camera.cx, camera.fy * y + camera.cy], axis=-1)


@dataclass(frozen=True)
class Pose:
    camera: Camera
    rotation: Floats
    """From the camera's axes to the base's."""
    head: Floats
    covariance: Floats
    """Of a small turn about the head, then a shift, in the base's axes."""

    def project(self, points: Floats) -> Floats:
        return to_pixels(self.camera, (points - self.head) @ self.rotation)

    def rays(self, pixels: Floats) -> Floats:
        rays = to_rays(self.camera, pixels) @ self.rotation.T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def nudged(self, step: Floats) -> Self:
        turn = cv2.Rodrigues(step[:3])[0]
        return replace(self, rotation=turn @ self.rotation, head=self.head + step[3:])

    def carried(self, homography: Floats, seconds: float) -> Self:
        """After the picture has moved by `homography`."""
        size = np.array([self.camera.width, self.camera.height])
        grid = size * np.array([(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)])
        turn = Rotation.align_vectors(self.rays(grid), self.rays(warp_points(grid, homography)))[0]
        drift = np.repeat([DRIFT_PER_TURN * turn.magnitude() / 2, DRIFT_M_PER_S * seconds / 2], 3)
        covariance = self.covariance + np.diag(drift**2)
        return replace(self, rotation=turn.as_matrix() @ self.rotation, covariance=covariance)

    def variance_at(self, point: Floats) -> float:
        """What the pose's error adds to that of a point that was found at a known height."""
        ray = point - self.head
        moved = np.hstack([np.cross(np.eye(3), ray).T, np.eye(3)])
        slid = moved[:2] - np.outer(ray[:2] / min(ray[2], -1e-3), moved[2])
        return float(np.trace(slid @ self.covariance @ slid.T))
