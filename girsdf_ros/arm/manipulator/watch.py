"""Checks that frames and gaze keep coming, without which the wearer could not stop the arm."""

import math
from collections import deque

from girsdf_ros.arm.limits import LONGEST_STEP_S
from girsdf_ros.arm.records import TableView
from girsdf_ros.core.config.settings import ManipulatorSettings
from girsdf_ros.core.records import LONGEST_PAUSE_S, Intention

SAME_STAMP_S = 1e-4
FRAMES_KEPT = 30


class Dwell:
    """Debounces a condition: counts up while it is true, and down while it is false."""

    def __init__(self) -> None:
        self._time = math.inf
        self._true_s = 0.0

    def reaches(self, needed_s: float, time: float, is_true: bool) -> bool:
        step_s = min(max(time - self._time, 0.0), LONGEST_STEP_S)
        self._time = time
        self._true_s = min(max(self._true_s + (step_s if is_true else -step_s), 0.0), needed_s)
        return is_true and self._true_s >= needed_s


class Watch:
    """Pairs each intention with this graph's view of the same frame. Unpaired ones are ignored:
    they are another graph's, or the "none" that fusion sends when its input is missing."""

    def __init__(self, settings: ManipulatorSettings, needs_live: bool) -> None:
        self._settings = settings
        self._needs_live = needs_live
        self._intentions: deque[Intention] = deque(maxlen=FRAMES_KEPT)
        self._views: deque[TableView] = deque(maxlen=FRAMES_KEPT)
        self._frame_at = self._gaze_at = -math.inf
        self._live = False
        self._newest_time = -math.inf

    def pair(
        self, now: float, message: Intention | TableView
    ) -> tuple[Intention, TableView] | None:
        # A repeated or out-of-order frame does not prove that the glasses are still sending.
        if -SAME_STAMP_S < self._newest_time - message.time <= LONGEST_PAUSE_S:
            return None
        if isinstance(message, Intention):
            self._intentions.append(message)
        else:
            self._views.append(message)
        intention = next((i for i in self._intentions if _same_frame(i, message)), None)
        view = next((v for v in self._views if _same_frame(v, message)), None)
        if intention is None or view is None:
            return None
        self._intentions.remove(intention)
        self._views.remove(view)
        self._frame_at, self._live, self._newest_time = now, intention.live, view.time
        if view.gaze_fresh:
            self._gaze_at = now
        return intention, view

    def fault(self, now: float, needs_gaze: bool = True) -> str:
        """Why the arm may not move now; empty if it may. A clock that ran back is a fault too."""
        settings = self._settings
        if not 0 <= now - self._frame_at <= settings.stale_s:
            return f"no intention has come from a scene frame for {settings.stale_s:g} s"
        if needs_gaze and now - self._gaze_at > settings.gaze_lost_s:
            return f"no gaze for {settings.gaze_lost_s:g} s: the glasses are off, or the eyes shut"
        if self._needs_live and not self._live:
            return "intentions are not live; set manipulator.allow_replay if that is meant"
        return ""


def _same_frame(one: Intention | TableView, other: Intention | TableView) -> bool:
    return abs(one.time - other.time) < SAME_STAMP_S
