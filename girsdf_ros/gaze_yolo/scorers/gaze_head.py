"""The untrained head: viewing from where gaze falls, grasping from how long and steadily it stays.

It reads the samples that the gaze map is made of rather than its pixels, because they carry their
age: weighing recent ones more follows a new look sooner.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from girsdf_ros.gaze_yolo.scorers.scorer import Sighting
from girsdf_ros.records import AlignedGaze, Floats, GazeMap, SceneObject
from girsdf_ros.settings import GazeYoloSettings

FULL_EVIDENCE_S = 0.08
"""Less gaze than this in the window lowers every score, so a stray sample names nothing."""
HELD_SHARE = 0.75
"""Of the newest gaze. Well over half, so that gaze between two objects holds neither."""
DWELL_LOSS = 3.0
"""Dwell drains this many times as fast as it builds."""


class GazeHead:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self._dwell_s: dict[int, float] = {}
        self._time: float | None = None

    def __call__(self, objects: Sequence[Sighting], gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        aligned, settings = gaze_map.aligned, self._settings
        now, gaze = aligned.info.time, aligned.gaze.tracked()
        elapsed = 0.0 if self._time is None else now - self._time
        self._time = now
        if not objects or not len(gaze):
            self._dwell_s = {}
            return tuple(SceneObject(item.id, item.label, item.box) for item in objects)

        boxes = np.array([item.box for item in objects])
        shares = sample_shares(gaze.xy, boxes, aligned.info.pixels(settings.gaze_error_deg))
        weights = np.exp((gaze.time - gaze.time[-1]) / settings.recency_s)
        evidence = min(1.0, len(gaze) / aligned.gaze_rate_hz / FULL_EVIDENCE_S)
        view = evidence * (weights @ shares) / weights.sum()

        dwell = np.array([self._dwell_s.get(item.id, 0.0) for item in objects])
        on_object = np.zeros(len(objects), dtype=bool)
        if newest := len(aligned.fresh()):
            on_object = shares[-newest:].mean(axis=0) >= HELD_SHARE
            rate = np.where(on_object, 2 * self._steadiness(aligned) - 1, -DWELL_LOSS)
            # A pause in the video is not time spent looking.
            dwell = dwell + rate * min(elapsed, 0.1)
            dwell = dwell.clip(0, settings.grasp_dwell_s + 1.0)
        self._dwell_s = dict(zip((item.id for item in objects), dwell.tolist(), strict=True))
        grasp = expit(6 * (dwell / settings.grasp_dwell_s - 1))

        return tuple(
            SceneObject(item.id, item.label, item.box, p_view, p_grasp, on and not item.remembered)
            for item, p_view, p_grasp, on in zip(
                objects, view.tolist(), grasp.tolist(), on_object.tolist(), strict=True
            )
        )

    def _steadiness(self, aligned: AlignedGaze) -> float:
        """Near 1 for a fixation, near 0 for roaming. Medians, so a blink's jolt does not count."""
        xy = aligned.gaze.tracked().xy
        spread = np.median(np.linalg.norm(xy - np.median(xy, axis=0), axis=1))
        return float(1 / (1 + (spread / aligned.info.pixels(self._settings.steady_deg)) ** 4))


def sample_shares(xy: Floats, boxes: Floats, error_px: float) -> Floats:
    """How far each sample (row) is a look at each box (column); the rest of a row is no target.

    Distance from a box decides whether a sample can be on it at all. Boxes that compete share it by
    the density of a look at each, which lets a small object be chosen in front of a large one.
    """
    half_size = (boxes[:, 2:] - boxes[:, :2]) / 2
    variance = (half_size / 1.5) ** 2 + error_px**2
    outside = np.zeros((len(xy), len(boxes)))
    log_density = outside - 0.5 * np.log(variance.prod(axis=1))
    for axis in range(2):
        offset = np.abs(xy[:, axis, None] - (boxes[:, axis] + half_size[:, axis]))
        outside += np.maximum(offset - half_size[:, axis], 0) ** 2
        log_density -= 0.5 * offset**2 / variance[:, axis]
    log_near = -0.25 * outside / error_px**2
    log_density += log_near
    density = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    shares: Floats = np.exp(log_near) * density / density.sum(axis=1, keepdims=True)
    return shares
