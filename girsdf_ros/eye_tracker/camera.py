"""The scene camera's size and intrinsics."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 8
    """OpenCV's rational model: k1, k2, p1, p2, k3, k4, k5, k6."""
    known: bool = True
    """False where the intrinsics are a guess, good for sizing angles and nothing finer."""


def guessed_camera(width: int, height: int) -> Camera:
    """A pinhole with a Pupil Invisible's focal length, in proportion to the width."""
    focal = 766.3 * width / 1088
    return Camera(width, height, focal, focal, width / 2, height / 2, known=False)
