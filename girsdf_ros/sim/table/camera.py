"""The scene camera: a pinhole that turns about a fixed point above the table's near edge.

The world is in metres: x right, y away from the wearer, z up, with the table top at z = 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Floats

EYE = np.array([0.0, 0.0, 0.36])
REST_PITCH_DEG = -33.0
# OpenCV counts from the centre of the first pixel, and the cameras from its corner.
CENTRE_TO_CORNER = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


@dataclass(frozen=True)
class Pinhole:
    width: int
    height: int
    focal_px: float

    @property
    def matrix(self) -> Floats:
        """Intrinsics for coordinates whose origin is the image's top-left corner."""
        return np.array(
            [[self.focal_px, 0, self.width / 2], [0, self.focal_px, self.height / 2], [0, 0, 1]]
        )

    def project(self, rays: Floats) -> Floats:
        """Pixels of rays in the camera's axes: x right, y down, z forward."""
        homogeneous = rays @ self.matrix.T
        return homogeneous[..., :2] / homogeneous[..., 2:]

    def bounds(self, rays: Floats) -> Floats:
        """The box x0, y0, x1, y1 around the pixels of rays."""
        pixels = self.project(rays)
        return np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])


SCENE_CAMERA = Pinhole(1088, 1080, 766.3)
SCENE_MATRIX_CV = np.linalg.inv(CENTRE_TO_CORNER) @ SCENE_CAMERA.matrix
# The same scale with a margin, so that the head can turn without reaching the picture's edge.
STILL_CAMERA = Pinhole(1480, 1490, SCENE_CAMERA.focal_px)


def orientation(angles_deg: Floats) -> Rotation:
    """Camera-to-world rotation for yaw (right), pitch (up) and roll (clockwise)."""
    facing_away = Rotation.from_euler("x", -90, degrees=True)
    return Rotation.from_euler("ZXY", angles_deg * [-1, 1, 1], degrees=True) * facing_away


def bearing_deg(point: Floats) -> Floats:
    """Yaw and pitch from the eye to a point in the world, or to each of several."""
    x, y, z = (point - EYE).T
    return np.asarray(np.degrees([np.arctan2(x, y), np.arctan2(z, np.hypot(x, y))]).T)


def scene_to_still(turn: Rotation) -> Floats:
    """The homography, in OpenCV's pixels, from the scene camera to a still from which it has made
    `turn`. A camera that only turns sees nothing new, so one still suffices for a whole video."""
    homography = STILL_CAMERA.matrix @ turn.as_matrix() @ np.linalg.inv(SCENE_CAMERA.matrix)
    return np.asarray(np.linalg.inv(CENTRE_TO_CORNER) @ homography @ CENTRE_TO_CORNER)


REST = orientation(np.array([0.0, REST_PITCH_DEG, 0.0]))
