"""What the arm must keep clear of, as last seen: the wearer's head, and hands and people."""

import math

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.records import LocatedObject, Point, TableView, people_among, yaw_axes

POINTS_PER_LEG = 50


class Surroundings:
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
