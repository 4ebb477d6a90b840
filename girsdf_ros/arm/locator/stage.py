"""The table in each frame: the head, the objects, the people, and the marker that gaze is on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from girsdf_ros.arm.limits import GAZE_ERROR_DEG, MISSING_S, OUT_OF_VIEW_S, OVERLAP_IN_FRAMES
from girsdf_ros.arm.locator.changes import Thumbnail
from girsdf_ros.arm.locator.head import Head
from girsdf_ros.arm.locator.hiding import hidden_px, in_front, outline
from girsdf_ros.arm.locator.layout import Layout
from girsdf_ros.arm.locator.markers import cards_in_view, marker_under_gaze
from girsdf_ros.arm.locator.objects import Estimate, is_at_the_edge
from girsdf_ros.arm.locator.people import People
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.locator.stop_marker import StopMarker
from girsdf_ros.arm.locator.tags import TagSighting
from girsdf_ros.arm.matching import overlap
from girsdf_ros.arm.records import LocatedObject, TableView
from girsdf_ros.core.records import (
    LONGEST_PAUSE_S,
    AlignedGaze,
    FrameInfo,
    SceneObject,
    ScoredObjects,
    was_overtaken,
)
from girsdf_ros.intention.labels import is_person, plain

MEASURE_PERIOD_S = 0.19
MOST_MEASURED = 8
"""At most this many objects are measured in a frame, to bound the latency on a crowded table."""

Key = tuple[int, str]


class Locator:
    """For the frames of one epoch. Tags may be added at any time after their frame, or never."""

    def __init__(self, layout: Layout, gaze_error_deg: float = GAZE_ERROR_DEG) -> None:
        self._layout, self._gaze_error_deg = layout, gaze_error_deg
        self._head = Head()
        self._stop = StopMarker(self._head, layout.table_z, gaze_error_deg)
        self._people = People(layout)
        self._estimates: dict[Key, Estimate] = {}
        self._cards: set[Key] = set()
        self._watched: Key | None = None
        self._previous: FrameInfo | None = None

    def add_motion(self, aligned: AlignedGaze) -> None:
        self._head.add_motion(aligned)
        self._stop.judge(aligned)

    def add_tags(self, sighting: TagSighting) -> None:
        if not self._head.is_newer(sighting):
            return
        self._head.add_tags(sighting)
        self._stop.add_tags(sighting)
        now = sighting.info.time
        if sighting.image is not None:
            thumbnail = Thumbnail(now, sighting.image)
            for estimate in self._estimates.values():
                estimate.appearance.compare(thumbnail, estimate.box, estimate.seen_at, self._head)
        # Outlines are costly: each view serves the object being looked at, and one other in turn.
        due = {
            key: estimate
            for key, estimate in self._estimates.items()
            if estimate.needs_outline and now - estimate.seen_at < 2 * MEASURE_PERIOD_S
        }
        for key in sorted(due, key=lambda k: (k != self._watched, due[k].examined_at))[:2]:
            due[key].examine(sighting)

    def step(self, scored: ScoredObjects, obstacles_age_s: float = 0.0) -> TableView:
        """`obstacles_age_s` is the age of `scored.others`, if they are from another frame."""
        info, now = scored.info, scored.info.time
        newest = self._previous.time if self._previous else now
        if newest - now > LONGEST_PAUSE_S:
            # The clock has been set back, so nothing that is remembered would ever expire.
            self._stop = StopMarker(self._head, self._layout.table_z, self._gaze_error_deg)
            self._people = People(self._layout)
        view = TableView(
            now,
            # Without head motion, no one can tell whether this gaze is on the stop marker.
            gaze_fresh=scored.gaze_fresh and self._head.covers(now),
            stop_look_s=self._stop.report_look_s(now),
            stop_seen=self._stop.is_seen(now),
            obstacles_age_s=obstacles_age_s,
        )
        if was_overtaken(now, newest):
            return replace(view, problem="this frame came after a later one")
        if not info.follows(self._previous):
            self._estimates, self._cards = {}, set()
        self._previous = info
        cards = cards_in_view(self._head.sightings(now), now)
        everything = (*scored.objects, *scored.others)
        found = {(o.id, o.label): o for o in everything if not is_person(o.label)}
        # A card's tag cannot be read at the edge. Elsewhere, an unread tag is behind an object.
        self._cards = {
            key
            for key, item in found.items()
            if any(card.explains(item.box) for card in cards)
            or (key in self._cards and is_at_the_edge(item.box, info.width, info.height))
        }
        objects = [item for key, item in found.items() if key not in self._cards]
        cards = self._stop.with_remembered(cards, now)
        view = replace(view, marker=marker_under_gaze(scored, objects, cards, self._gaze_error_deg))
        pose = self._head.pose(now)
        if isinstance(pose, str):
            return replace(view, problem=pose)
        self._measure(objects, pose, now)
        self._forget(pose, now)
        located = tuple(filter(None, (e.reported for e in self._estimates.values())))
        located += self._people.step([o.box for o in everything if is_person(o.label)], pose, now)
        head = tuple(pose.head.tolist())
        return replace(view, head=head, objects=located, pose_age_s=pose.age_s)

    def _measure(self, objects: Sequence[SceneObject], pose: Pose, now: float) -> None:
        self._watched = max(((o.view, (o.id, o.label)) for o in objects), default=(0, None))[1]
        pairs = [(item, self._estimate_of(item)) for item in objects]
        for rank, (item, estimate) in enumerate(sorted(pairs, key=lambda p: p[1].measured_at)):
            estimate.seen_at, estimate.box = now, item.box
            due = now - estimate.measured_at >= MEASURE_PERIOD_S and rank < MOST_MEASURED
            if due or estimate.located is None:
                nearer = [outline(o.box, e.silhouette(pose)) for o, e in pairs if in_front(o, item)]
                estimate.measure(item, hidden_px(item.box, estimate.silhouette(pose), nearer), pose)
                estimate.measured_at = now

    def _estimate_of(self, item: SceneObject) -> Estimate:
        new = Estimate(self._layout.kinds.get(plain(item.label), ()), self._layout.table_z)
        return self._estimates.setdefault((item.id, item.label), new)

    def _forget(self, pose: Pose, now: float) -> None:
        present = [e.located for e in self._estimates.values() if e.seen_at == now and e.located]
        for key, estimate in list(self._estimates.items()):
            if estimate.seen_at == now or not (located := estimate.located):
                continue
            kept_s = MISSING_S if _in_view(located, pose) else OUT_OF_VIEW_S
            replaced = any(overlap(located, other, OVERLAP_IN_FRAMES) for other in present)
            if key in self._cards or replaced or now - estimate.seen_at > kept_s:
                del self._estimates[key]
            elif _in_view(located, pose, share=0.0):
                estimate.mark_unsure()


def _in_view(item: LocatedObject, pose: Pose, share: float = 1.0) -> bool:
    """Whether that share of the object, around its centre, would be in the picture."""
    half = share * np.array([item.size[0], item.size[0], item.size[2]]) / 2
    return pose.shows(item.centre + np.vstack([np.diag(half), -np.diag(half)]))
