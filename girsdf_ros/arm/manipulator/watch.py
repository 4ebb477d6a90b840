"""What must hold for the arm to move: frames and gaze keep coming, and nobody is in the way."""

import math
from collections import deque

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.records import LocatedObject, Point, TableView, people_among, yaw_axes
from girsdf_ros.core.config.settings import ManipulatorSettings
from girsdf_ros.core.records import LONGEST_PAUSE_S, Intention

SAME_STAMP_S = 1e-4
FRAMES_KEPT = 30
POINTS_PER_LEG = 50


class Dwell:
    """Debounces a condition: counts up while it is true, and down while it is false."""

    def __init__(self) -> None:
        self._time = math.inf
        self._true_s = 0.0

    def reaches(self, needed_s: float, time: float, is_true: bool) -> bool:
        step_s = min(max(time - self._time, 0.0), limits.LONGEST_STEP_S)
        self._time = time
        self._true_s = min(max(self._true_s + (step_s if is_true else -step_s), 0.0), needed_s)
        return is_true and self._true_s >= needed_s


class Watch:
    """Checks that frames and gaze keep coming, without which the wearer could not stop the arm."""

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
        """Pairs each intention with this graph's view of the same frame. Unpaired ones are ignored:
        they are another graph's, or the "none" that fusion sends when its input is missing."""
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


class Surroundings:
    """What the arm must keep clear of, as last seen: the wearer's head, and hands and people."""

    def __init__(self) -> None:
        self.head: Point = (0.0, 0.0, 0.0)
        self.people: tuple[LocatedObject, ...] = ()
        self._view, self._latency_s = TableView(0.0), 0.0
        self._last_pose_at = -math.inf

    def see(self, now: float, view: TableView, age_s: float) -> None:
        self._view, self._latency_s = view, max(age_s, 0.0)
        if not view.problem:
            self.head, self.people = view.head, people_among(view.objects)
            self._last_pose_at = now - self._latency_s - view.pose_age_s

    def fault(self, now: float, target: LocatedObject) -> str:
        """Why the arm may not move towards the target now; empty if it may."""
        timeout_s, latency_s = limits.TAGS_LOST_S, self._latency_s
        if not now - self._last_pose_at <= timeout_s:
            why = self._view.problem or f"the last picture of a tag is over {timeout_s:g} s old"
            late = f"; frames come {latency_s:.1f} s late" * (latency_s > timeout_s / 3)
            return f"the head's place is unknown, since {why}{late}"
        if not self._view.obstacles_age_s <= limits.OBSTACLES_LOST_S:
            return "the list of people and obstacles is not coming from gaze_yolo"
        if any(_is_in_the_way(person, target, self.head) for person in self.people):
            return "a hand or a person is in the way"
        return ""


def _is_in_the_way(person: LocatedObject, target: LocatedObject, head: Point) -> bool:
    """Only the server knows the real path. Seen from above, any arm roughly follows two lines:
    from its base to the target, and from there towards the wearer."""
    at, towards = np.array(target.centre[:2]), np.subtract(head[:2], target.centre[:2])
    to_head_m = max(float(np.linalg.norm(towards)), limits.NEAREST_TO_HEAD_M)
    share = 1 - limits.NEAREST_TO_HEAD_M / to_head_m
    corners = np.array([np.zeros(2), at, at + share * towards])
    way = np.linspace(corners[:-1], corners[1:], POINTS_PER_LEG).reshape(-1, 2)
    offsets = np.abs((way - person.centre[:2]) @ yaw_axes(person.yaw))
    gaps = np.linalg.norm((offsets - np.divide(person.size[:2], 2)).clip(0), axis=1)
    return not gaps.min() >= limits.PERSON_CLEARANCE_M
