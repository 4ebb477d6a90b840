"""The equidistant lens (Kannala and Brandt, 2006), as in ROS and OpenCV's fisheye module.

A ray at an angle t to the optical axis lands t (1 + k1 t^2 + k2 t^4 + k3 t^6 + k4 t^8) focal
lengths from the principal point.
"""

from functools import lru_cache

import numpy as np

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import Floats

ANGLES = np.linspace(0, np.pi, 3601)
WIDEST_RAY = np.radians(89)
"""A ray with z = 1 cannot point sideways."""


def to_rays(camera: Camera, pixels: Floats) -> Floats:
    """In the camera's axes, with z = 1."""
    offsets = (np.reshape(pixels, (-1, 2)) - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    radius = np.hypot(offsets[:, :1], offsets[:, 1:]).clip(1e-9)
    angle = np.interp(radius, _radii(camera.distortion), ANGLES).clip(max=WIDEST_RAY)
    return np.insert(offsets * np.tan(angle) / radius, 2, 1, axis=1)


def to_pixels(camera: Camera, rays: Floats) -> Floats:
    sideways = np.hypot(rays[..., :1], rays[..., 1:2]).clip(1e-9)
    radius = np.interp(np.arctan2(sideways, rays[..., 2:]), ANGLES, _radii(camera.distortion))
    return rays[..., :2] * radius / sideways * (camera.fx, camera.fy) + (camera.cx, camera.cy)


@lru_cache(4)
def _radii(distortion: tuple[float, ...]) -> Floats:
    """The radius in the picture, in focal lengths, for each of ANGLES."""
    steps = np.diff(ANGLES * np.polynomial.polynomial.polyval(ANGLES**2, (1, *distortion)))
    # Beyond the calibrated view the polynomial may turn back, and would put things that are out
    # of view into the picture. From there on, the radius grows as an ideal fisheye's does.
    steps[np.logical_or.accumulate(steps <= 0)] = ANGLES[1]
    return np.insert(steps.cumsum(), 0, 0)
