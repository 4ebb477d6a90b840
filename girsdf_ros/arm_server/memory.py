"""Objects that stood on the table at the last grasp and that a new goal does not list."""

import math
from collections.abc import Callable, Iterable, Sequence

from girsdf_ros.arm_server.planner import SAME_OBJECT_M
from girsdf_ros.common.grasping import LocatedObject, things_among
from girsdf_ros.common.safety import HIDDEN_BY_ARM_S, OUT_OF_VIEW_S


class ObstacleMemory:
    """The detector may have missed them, or the arm may hide them, so they count for a while."""

    def __init__(self) -> None:
        self._seen_at: dict[LocatedObject, float] = {}
        self._recalled: dict[LocatedObject, float] = {}

    def keep(self, items: Iterable[LocatedObject], now: float) -> None:
        """Forgets all else. What was itself only remembered keeps its age."""
        self._seen_at = {item: self._recalled.get(item, now) for item in things_among(items)}

    def unlisted(
        self,
        listed: Sequence[LocatedObject],
        arm_hides: Callable[[LocatedObject], bool],
        now: float,
    ) -> list[LocatedObject]:
        listed = things_among(listed)
        arrived = [new for new in listed if not any(_is_at(new, old) for old in self._seen_at)]
        unlisted = [old for old in self._seen_at if not any(_overlap(old, new) for new in listed)]
        for new in arrived:
            # One of its kind has gone from one place and another has come to a new one: it moved.
            alike = (old for old in unlisted if old.label == new.label)
            if moved := min(alike, key=lambda old: _apart_m(old, new), default=None):
                unlisted.remove(moved)
        self._recalled = {
            old: self._seen_at[old]
            for old in unlisted
            if now - self._seen_at[old] <= (HIDDEN_BY_ARM_S if arm_hides(old) else OUT_OF_VIEW_S)
        }
        return list(self._recalled)


def _apart_m(one: LocatedObject, other: LocatedObject) -> float:
    return math.dist(one.centre[:2], other.centre[:2])


def _overlap(one: LocatedObject, other: LocatedObject) -> bool:
    """Two things cannot stand in one place."""
    return _apart_m(one, other) <= max(SAME_OBJECT_M, (min(one.size[:2]) + min(other.size[:2])) / 3)


def _is_at(new: LocatedObject, old: LocatedObject) -> bool:
    return new.label == old.label and _overlap(new, old)
