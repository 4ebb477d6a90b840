"""The untrained grasp score: it grows with how long and how steadily gaze stays on an object."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import AlignedGaze, Floats, SceneObject
from girsdf_ros.intention.scorers.scorer import Sighting
from girsdf_ros.intention.scorers.shares import distances_outside, sample_shares

HELD_SHARE = 0.7
"""An object is held if it gets this share of the newest gaze. Gaze between two holds neither."""
HELD_REACH = 0.6
"""How far outside a box gaze may be and still hold it, in multiples of the gaze error. Further out,
it may be on a neighbour that the detector has missed."""
DWELL_LOSS = 3.0
"""Dwell drains this many times as fast as it builds."""
STEADY_WINDOW_S = 0.6
LONGEST_STEP_S = 0.1
"""A pause in the video is not time spent looking."""


def held_objects(
    objects: Sequence[Sighting], aligned: AlignedGaze, error_deg: float
) -> NDArray[np.bool_]:
    """Whether the newest gaze is on each object, and on no other."""
    fresh = aligned.fresh()
    if not objects or not len(fresh):
        return np.zeros(len(objects), dtype=bool)
    boxes = np.array([item.box for item in objects])
    error_px = aligned.info.pixels(error_deg)
    shares = sample_shares(fresh.xy, boxes, error_px)
    outside = distances_outside(fresh.xy, boxes)
    # Gaze inside one box may still mean its neighbour, but is too doubtful to act on.
    shares *= outside <= np.where(outside.all(axis=1, keepdims=True), HELD_REACH * error_px, 0)
    return shares.sum(axis=0) >= HELD_SHARE * len(fresh)


def spread_of(xy: Floats) -> float:
    """The median distance from the median, so that a blink's jolt does not count."""
    middle = len(xy) // 2
    return float(np.sort(np.hypot(*(xy - np.sort(xy, axis=0)[middle]).T))[middle])


class Dwell:
    """Completes any scorer's viewing scores with a grasp score and the `held` flag."""

    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self.dwell_s: dict[int, float] = {}
        self._time: float | None = None

    def __call__(
        self, objects: Sequence[Sighting], aligned: AlignedGaze, view: Floats
    ) -> tuple[SceneObject, ...]:
        settings, now = self._settings, aligned.info.time
        elapsed = 0.0 if self._time is None else min(now - self._time, LONGEST_STEP_S)
        self._time = now

        held = held_objects(objects, aligned, settings.gaze_error_deg)
        dwell = np.array([0.0 if o.hidden else self.dwell_s.get(o.id, 0.0) for o in objects])
        recent = aligned.gaze.between(now - STEADY_WINDOW_S, now).tracked()
        if not len(recent):
            dwell[:] = 0
        elif len(aligned.fresh()):
            gain = 2 * self._steadiness(recent.xy, aligned) - 1 if held.any() else 0.0
            dwell += elapsed * np.where(held, gain, -DWELL_LOSS)
            dwell = dwell.clip(0, settings.grasp_dwell_s + 1.0)
        self.dwell_s = {o.id: s for o, s in zip(objects, dwell.tolist(), strict=True) if s}
        grasp = 1 / (1 + np.exp(6 * (1 - dwell / settings.grasp_dwell_s)))

        return tuple(
            SceneObject(item.id, item.label, item.box, p_view, p_grasp, on and not item.remembered)
            for item, p_view, p_grasp, on in zip(
                objects, view.tolist(), grasp.tolist(), held.tolist(), strict=True
            )
        )

    def _steadiness(self, xy: Floats, aligned: AlignedGaze) -> float:
        """Near 1 for a fixation, near 0 for roaming."""
        return 1 / (1 + (spread_of(xy) / aligned.info.pixels(self._settings.steady_deg)) ** 4)
