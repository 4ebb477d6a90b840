"""How eyes move between fixations, and what glasses on a turning head report of it."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table.camera import SCENE_CAMERA, orientation

GAZE_RATE_HZ = 200


def saccade_s(step_deg: Floats) -> float:
    """The main sequence: longer saccades take proportionally longer."""
    return 0.021 + 0.0022 * float(np.linalg.norm(step_deg))


def minimum_jerk(progress: Floats) -> Floats:
    t = progress.clip(0, 1)
    return np.asarray(10 * t**3 - 15 * t**4 + 6 * t**5)


def scan_path(times: Floats, onsets: Sequence[float], targets_deg: Sequence[Floats]) -> Floats:
    """Yaw and pitch of eyes that start on the first target and leave for the next at each onset."""
    eyes = np.tile(targets_deg[0], (len(times), 1))
    for onset, step in zip(onsets, np.diff(targets_deg, axis=0), strict=True):
        eyes += minimum_jerk((times - onset) / saccade_s(step))[:, None] * step
    return eyes


def wander(rng: np.random.Generator, samples: int, axes: int, scale_s: float) -> Floats:
    """Smooth noise of unit variance, at the gaze rate."""
    white = rng.normal(size=(samples, axes))
    slow = gaussian_filter1d(white, scale_s * GAZE_RATE_HZ, axis=0, mode="wrap")
    return np.asarray((slow - slow.mean(axis=0)) / slow.std(axis=0))


def head_at(times: Floats, head_deg: Floats) -> Rotation:
    """The scene camera's rotation to the world, given its angles at the gaze rate."""
    sampled = np.arange(len(head_deg)) / GAZE_RATE_HZ
    return orientation(np.column_stack([np.interp(times, sampled, axis) for axis in head_deg.T]))


def reported_px(eyes_deg: Floats, head_deg: Floats, error_deg: Floats) -> Floats:
    eyes = orientation(np.pad(eyes_deg, ((0, 0), (0, 1))))
    # The tracker's error is fixed to the glasses: x right and y down in the picture.
    error = Rotation.from_euler("YX", error_deg * [1, -1], degrees=True)
    return SCENE_CAMERA.project((error * orientation(head_deg).inv() * eyes).apply([0, 0, 1]))
