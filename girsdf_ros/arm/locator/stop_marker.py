"""Where the stop marker lies, and whether the wearer has looked at it.

Every gaze sample is judged, so a look counts however many frames were skipped meanwhile.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from girsdf_ros.arm.limits import LONGEST_STEP_S, STOP_COVERED_S, STOP_PLACE_KEPT_S
from girsdf_ros.arm.locator.cards import MARKER_CARD_M, MARKER_IDS
from girsdf_ros.arm.locator.head import Head
from girsdf_ros.arm.locator.markers import Card, cards_in_view, on_stop_marker
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.locator.tags import TagSighting
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.records import AlignedGaze, Floats

STOP_ID = MARKER_IDS[Marker.STOP]
JUDGED_S = 2.0
"""Twice the longest look that manipulator.stop_look_s can ask for."""
REPEATED_S = 0.5
"""A look is reported for this long after it has left the gaze window, in case a view is lost."""
FARTHEST_M = 1.5
LONGEST_SEARCH_STEP_S = 0.5
MOST_PLACES = 8


@dataclass
class _Place:
    corners: Floats
    """One stop card's corners, in the base frame."""
    read_at: float
    covered_s: float = 0.0

    def is_near(self, other: "_Place") -> bool:
        return bool(np.linalg.norm((self.corners - other.corners).mean(axis=0)) < MARKER_CARD_M / 2)


class StopMarker:
    def __init__(self, head: Head, table_z: float, gaze_error_deg: float) -> None:
        self._head, self._table_z, self._gaze_error_deg = head, table_z, gaze_error_deg
        self._places: list[_Place] = []
        self._read_at = self._searched_at = self._reported_at = -math.inf
        self._times, self._votes = np.empty(0), np.empty(0)
        """For each recent sample: 1 on the marker, -1 elsewhere, and 0 if gaze was lost."""
        self._looks: deque[tuple[float, float]] = deque(maxlen=1000)
        """The time of each frame whose gaze had a look in it, and the length of that look."""

    def add_tags(self, sighting: TagSighting) -> None:
        """Call after `Head.add_tags`, since this needs the sighting's pose."""
        now, pose = sighting.info.time, self._head.pose(sighting.info.time)
        step_s, self._searched_at = min(now - self._searched_at, LONGEST_SEARCH_STEP_S), now
        if read := cards_in_view([(sighting, np.eye(3))], now, only=STOP_ID):
            self._read_at = now
        if not isinstance(pose, Pose):
            return
        places = [_Place(self._on_table(card.outline, pose), now) for card in read]
        unread = [old for old in self._kept(now) if not any(map(old.is_near, places))]
        for place in unread:
            place.covered_s += max(step_s, 0.0) * pose.shows(place.corners)
        self._places = [*places, *unread][:MOST_PLACES]

    def with_remembered(self, cards: list[Card], time: float) -> list[Card]:
        """Adds to that frame's cards the stop cards that are hidden now, where they last lay."""
        in_view = any(card.tag_id == STOP_ID for card in cards)
        hidden = [p.corners for p in self._kept(time) if not in_view or p.read_at < self._read_at]
        if not hidden or not isinstance(pose := self._head.pose(time), Pose):
            return cards
        outlines = [pose.project(corners) for corners in hidden if pose.faces(corners)]
        return cards + [Card(STOP_ID, outline, outline, just_seen=False) for outline in outlines]

    def is_seen(self, time: float) -> bool:
        """Whether a look at one would be noticed, and the wearer can be expected to find it."""
        uncovered = (place.covered_s < STOP_COVERED_S for place in self._kept(time))
        return time - self._read_at < STOP_COVERED_S or any(uncovered)

    def _kept(self, time: float) -> list[_Place]:
        return [place for place in self._places if time - place.read_at <= STOP_PLACE_KEPT_S]

    def judge(self, aligned: AlignedGaze) -> None:
        """A sample is judged again in each window that has it, since its tag may be found late."""
        gaze, now = aligned.gaze, aligned.info.time
        if not len(gaze):
            return
        cards = self.with_remembered(cards_in_view(self._head.sightings(now), now, STOP_ID), now)
        on = on_stop_marker(gaze.xy, cards, aligned.info, self._gaze_error_deg)
        votes = np.where(on, 1, np.where(np.isfinite(gaze.xy).all(axis=1), -1, 0))
        # Stamps are rounded in messages, so the same sample is found by its tenth of a millisecond.
        times = np.append(self._times, gaze.time)
        _, first, slots = np.unique(times.round(4), return_index=True, return_inverse=True)
        merged = np.full(len(first), -1.0)
        np.maximum.at(merged, slots, np.append(self._votes, votes))
        kept = np.abs(times[first] - now) <= JUDGED_S
        self._times, self._votes = times[first][kept], merged[kept]
        if look_s := self._longest_look_s(gaze.time[0]):
            self._looks.append((now, look_s))

    def report_look_s(self, time: float) -> float:
        """The longest recent look. However late this is called, each look is reported once."""
        while self._looks and self._looks[0][0] < self._reported_at - REPEATED_S:
            self._looks.popleft()
        self._reported_at = time
        return max((look_s for _, look_s in self._looks), default=0.0)

    def _longest_look_s(self, since: float) -> float:
        """Time on the marker, less the time off it in between, so that noise only slows a look."""
        ends = (self._votes > 0) & (self._times >= since)
        if not ends.any():
            return 0.0
        steps_s = np.diff(self._times, prepend=self._times[0]).clip(max=LONGEST_STEP_S)
        total_s = np.cumsum(self._votes * steps_s)
        return float((total_s - np.minimum.accumulate(total_s))[ends].max())

    def _on_table(self, outline: Floats, pose: Pose) -> Floats:
        rays = pose.rays(outline)
        return pose.head + rays * pose.reach(rays, self._table_z).clip(max=FARTHEST_M)[:, None]
