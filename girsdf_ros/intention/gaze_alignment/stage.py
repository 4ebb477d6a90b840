"""Eq. 1: moves each recent gaze sample to where its point in the world is in the present frame."""

import math
from dataclasses import dataclass

import numpy as np

from girsdf_ros.core.config.settings import GazeAlignmentSettings
from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.optical_flow import grey
from girsdf_ros.core.records import AlignedGaze, Floats, FrameInfo, Gaze, HeadMotion, Pixels, Scene
from girsdf_ros.intention.gaze_alignment.continuity import Detail, Match, detail_of
from girsdf_ros.intention.gaze_alignment.head_motion import HeadMotionEstimator

LONGEST_BRIDGE_S = 0.25
"""How long the last usable frame is kept, to measure motion across blurred or blank ones."""
SHORTEST_TURN_S = 0.09
"""In less time, the head does not turn further than optical flow can follow."""
RESTING_GAZE_S, RESTING_GAZE_DEG = 0.18, 3.0
"""Across a gap in the video up to this long, gaze within this angle rules out a large turn."""


@dataclass(frozen=True)
class _Frame:
    time: float
    image: Pixels
    detail: Detail


class GazeAlignment:
    def __init__(self, settings: GazeAlignmentSettings) -> None:
        self._window_s = settings.window_s
        self._reset()

    def _reset(self) -> None:
        self._previous: FrameInfo | None = None
        self._estimator = HeadMotionEstimator()
        self._motion = HeadMotion(np.empty(0), np.empty((0, 3, 3)))
        self._reference: _Frame | None = None
        self._last: _Frame | None = None
        self._known_since = -math.inf
        """The last frame that could not be linked to the one before it."""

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
        known = self._motion.time >= self._known_since
        motion = HeadMotion(self._motion.time[known], self._motion.to_present[known])
        return AlignedGaze(info, gaze, scene.gaze_rate_hz, self._window_s, motion)

    def _head_step(self, scene: Scene) -> Floats:
        """The homography from the previous frame, or the identity if it cannot be measured."""
        if scene.image is None:
            return np.eye(3)
        image = grey(scene.image)
        frame = _Frame(scene.info.time, image, detail_of(image))
        reference, last = self._reference or frame, self._last or frame
        elapsed_s = frame.time - reference.time
        measured = self._estimator.between(reference.image, image, elapsed_s)
        self._last = frame
        if measured is not None or not 0 < elapsed_s < LONGEST_BRIDGE_S:
            self._reference = frame

        earlier, homography = (last, np.eye(3)) if measured is None else (reference, measured)
        match = Match(earlier.detail, frame.detail, homography, (image.shape[1], image.shape[0]))
        needs_proof = _may_hide_a_turn(scene, earlier.time)
        if not (match.is_unambiguous() if needs_proof else match.is_plausible()):
            self._known_since = frame.time
        scale = np.array([scene.info.width / image.shape[1], scene.info.height / image.shape[0], 1])
        in_scene: Floats = homography * scale[:, None] / scale
        return in_scene


def _may_hide_a_turn(scene: Scene, since: float) -> bool:
    """Whether the gap in the video was long, or gaze jumped or was lost during it."""
    gap_s = scene.info.time - since
    if not SHORTEST_TURN_S <= gap_s <= RESTING_GAZE_S:
        return gap_s > RESTING_GAZE_S
    xy = scene.gaze.between(since, scene.info.time).xy
    return not (len(xy) > 1 and np.ptp(xy, axis=0).max() < scene.info.pixels(RESTING_GAZE_DEG))


def _carry(gaze: Gaze, motion: HeadMotion) -> Gaze:
    # Gaze is sampled faster than video, and the head turns between frames too.
    frame = np.interp(gaze.time, motion.time, np.arange(len(motion.time)))
    before, after = np.floor(frame).astype(int), np.ceil(frame).astype(int)
    share = (frame - before)[:, None, None]
    homographies = (1 - share) * motion.to_present[before] + share * motion.to_present[after]
    with np.errstate(invalid="ignore"):
        return Gaze(gaze.time, warp_points(gaze.xy, homographies))
