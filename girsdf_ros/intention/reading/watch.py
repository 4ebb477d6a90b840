"""Which objects are being read or looked over, from the last seconds of gaze on each.

Gaze must move relative to both the object's box and the scene. It moves relative to the box alone
when the detector shifts the box, and to the scene alone when it follows a moving object.
"""

import math
from collections.abc import Sequence

import numpy as np

from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.records import AlignedGaze, Floats, FrameInfo, Gaze, SceneObject
from girsdf_ros.intention.reading.creep import creeps
from girsdf_ros.intention.reading.stepping import steps_along
from girsdf_ros.intention.scorers.shares import distances_outside

HISTORY_S = 3.5
PERIOD_S = 0.095
"""Gaze is examined on every third frame at 30 Hz, whichever way their times are rounded."""
BIN_S = 0.02
"""Samples are averaged over this long, so a fast tracker costs no more than a slow one."""


class ReadingWatch:
    def __init__(self, error_deg: float) -> None:
        self._error_deg = error_deg
        self._examined: FrameInfo | None = None
        self._offsets: dict[int, Gaze] = {}
        """For each object that gaze has lately held, where it was from the middle of the box."""
        self._in_scene = Gaze()
        """All recent gaze, where it points in the frame that was examined last."""
        self._held_at: dict[int, float] = {}
        self._read: set[int] = set()

    def step(self, objects: Sequence[SceneObject], aligned: AlignedGaze) -> set[int]:
        """The ids of the objects that are being read."""
        info = aligned.info
        if not info.follows(self._examined):
            self._examined, self._offsets, self._held_at = None, {}, {}
        self._held_at |= {item.id: info.time for item in objects if item.held}
        period_s = min(PERIOD_S, aligned.window_s / 2)
        if not self._examined or info.time - self._examined.time >= period_s:
            self._in_scene, self._examined = self._carried(aligned), info
            self._held_at = {k: at for k, at in self._held_at.items() if info.time - at < HISTORY_S}
            self._offsets = {
                item.id: self._extended(item, aligned)
                for item in objects
                if item.id in self._held_at
            }
            self._read = {
                key
                for key, offsets in self._offsets.items()
                if _is_reading(offsets, info) and _is_reading(self._scene_at(offsets), info)
            }
        return self._read

    def _carried(self, aligned: AlignedGaze) -> Gaze:
        now, old = aligned.info.time, Gaze()
        if self._examined:
            old = self._in_scene.between(now - HISTORY_S, now)
            old = Gaze(old.time, warp_points(old.xy, aligned.motion.since(self._examined.time)))
        return old + _newer_than(old, aligned)

    def _scene_at(self, offsets: Gaze) -> Gaze:
        """The same moments of gaze, in the scene."""
        scene = self._in_scene
        xy = [np.interp(offsets.time, scene.time, column) for column in scene.xy.T]
        return Gaze(offsets.time, np.column_stack(xy))

    def _extended(self, item: SceneObject, aligned: AlignedGaze) -> Gaze:
        now, box = aligned.info.time, np.array([item.box])
        old = self._offsets.get(item.id, Gaze()).between(now - HISTORY_S, now)
        new = _newer_than(old, aligned)
        new = new[distances_outside(new.xy, box)[:, 0] <= aligned.info.pixels(self._error_deg)]
        return old + Gaze(new.time, new.xy - box.reshape(2, 2).mean(axis=0))


def _is_reading(gaze: Gaze, info: FrameInfo) -> bool:
    return steps_along(gaze, info) or creeps(gaze, info)


def _newer_than(old: Gaze, aligned: AlignedGaze) -> Gaze:
    # Samples may come a frame late, so they are taken from the last one on.
    after = old.time[-1] + BIN_S / 2 if len(old) else -math.inf
    return _binned(aligned.gaze.between(after, aligned.info.time).tracked())


def _binned(gaze: Gaze) -> Gaze:
    if not len(gaze):
        return gaze
    _, firsts, counts = np.unique(
        (gaze.time - gaze.time[0] + 1e-4) // BIN_S, return_index=True, return_counts=True
    )
    rows = np.column_stack([gaze.time, gaze.xy.clip(-1e6, 1e6)])
    means: Floats = np.add.reduceat(rows, firsts) / counts[:, None]
    return Gaze(means[:, 0], means[:, 1:])
