"""Eq. 1: moves each recent gaze sample to where its point in the world is in the present frame."""

import numpy as np

from girsdf_ros.common.geometry import warp_points
from girsdf_ros.common.optical_flow import grey
from girsdf_ros.common.records import (
    AlignedGaze,
    Floats,
    FrameInfo,
    Gaze,
    HeadMotion,
    Pixels,
    Scene,
)
from girsdf_ros.common.settings import GazeAlignmentSettings
from girsdf_ros.gaze_alignment.head_motion import HeadMotionEstimator

LONGEST_BRIDGE_S = 0.25
"""How long the last usable frame is kept, to measure motion across blurred or blank ones."""


class GazeAlignment:
    def __init__(self, settings: GazeAlignmentSettings) -> None:
        self._window_s = settings.window_s
        self._reset()

    def _reset(self) -> None:
        self._previous: FrameInfo | None = None
        self._estimator = HeadMotionEstimator()
        self._motion = HeadMotion(np.empty(0), np.empty((0, 3, 3)))
        self._reference: tuple[float, Pixels] | None = None

    def step(self, scene: Scene) -> AlignedGaze:
        info = scene.info
        if not info.follows(self._previous):
            self._reset()
        self._previous = info

        start = info.time - self._window_s
        kept = slice(max(0, int(self._motion.time.searchsorted(start)) - 1), None)
        self._motion = HeadMotion(
            np.append(self._motion.time[kept], info.time),
            np.concatenate([self._head_step(scene) @ self._motion.to_present[kept], [np.eye(3)]]),
        )
        gaze = scene.gaze.between(start, info.time)
        if scene.image is not None:
            gaze = _carry(gaze, self._motion)
        return AlignedGaze(info, gaze, scene.gaze_rate_hz, self._window_s, self._motion)

    def _head_step(self, scene: Scene) -> Floats:
        """The homography from the previous frame; none at all where the images do not show it."""
        if scene.image is None:
            return np.eye(3)
        now, image = scene.info.time, grey(scene.image)
        then, reference = self._reference or (now, image)
        homography = self._estimator.between(reference, image, now - then)
        if homography is not None or not 0 < now - then < LONGEST_BRIDGE_S:
            self._reference = now, image
        if homography is None:
            return np.eye(3)
        scale = np.array([scene.info.width / image.shape[1], scene.info.height / image.shape[0], 1])
        in_scene: Floats = homography * scale[:, None] / scale
        return in_scene


def _carry(gaze: Gaze, motion: HeadMotion) -> Gaze:
    # Gaze is sampled faster than video, and the head turns between frames too.
    frame = np.interp(gaze.time, motion.time, np.arange(len(motion.time)))
    before, after = np.floor(frame).astype(int), np.ceil(frame).astype(int)
    share = (frame - before)[:, None, None]
    homographies = (1 - share) * motion.to_present[before] + share * motion.to_present[after]
    with np.errstate(invalid="ignore"):
        return Gaze(gaze.time, warp_points(gaze.xy, homographies))
