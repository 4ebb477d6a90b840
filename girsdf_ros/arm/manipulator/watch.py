"""Whether the wearer can still stop the arm: frames, gaze and the looks at the two markers."""

import math
from collections import deque

from girsdf_ros.arm.limits import LONGEST_STEP_S
from girsdf_ros.arm.records import TableView
from girsdf_ros.core.config.settings import ManipulatorSettings
from girsdf_ros.core.records import LONGEST_PAUSE_S, Intention

SAME_STAMP_S = 1e-4
FRAMES_KEPT = 30


class Dwell:
    """Time for which something has been so, less the time since for which it has not."""

    def __init__(self) -> None:
        self._time = math.inf
        self._so_s = 0.0

    def reaches(self, needed_s: float, time: float, is_so: bool) -> bool:
        # One frame never counts for long, whatever its stamp says.
        step_s = min(max(time - self._time, 0.0), LONGEST_STEP_S)
        self._time = time
        self._so_s = min(max(self._so_s + (step_s if is_so else -step_s), 0.0), needed_s)
        return is_so and self._so_s >= needed_s


class Watch:
    """An intention counts only beside this graph's own view of the same frame. So neither another
    graph's intentions nor fusion's "none" for missing input can pass for a wearer who is there."""

    def __init__(self, settings: ManipulatorSettings, needs_live: bool) -> None:
        self._settings = settings
        self._needs_live = needs_live
        self._intentions: deque[Intention] = deque(maxlen=FRAMES_KEPT)
        self._views: deque[TableView] = deque(maxlen=FRAMES_KEPT)
        self._frame_at = self._gaze_at = -math.inf
        self._live = False
        self._newest_time = -math.inf

    def pair(self, now: float, half: Intention | TableView) -> tuple[Intention, TableView] | None:
        # A frame that comes again, or after a later one, is no sign of life.
        if -SAME_STAMP_S < self._newest_time - half.time <= LONGEST_PAUSE_S:
            return None
        if isinstance(half, Intention):
            self._intentions.append(half)
        else:
            self._views.append(half)
        intention = next((i for i in self._intentions if _same_frame(i, half)), None)
        view = next((v for v in self._views if _same_frame(v, half)), None)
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
