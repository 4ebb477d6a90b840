"""Objects that stood on the table at the last grasp and that a new goal does not list."""

from collections.abc import Callable, Iterable

from girsdf_ros.arm.limits import HIDDEN_BY_ARM_S, OUT_OF_VIEW_S, OVERLAP_IN_GOALS
from girsdf_ros.arm.matching import distance_on_table, overlap
from girsdf_ros.arm.records import GraspGoal, LocatedObject, things_among


class ObstacleMemory:
    """The detector may have missed them, or the arm may hide them, so they count for a while."""

    def __init__(self) -> None:
        self._seen_at: dict[LocatedObject, float] = {}
        self._recalled: dict[LocatedObject, float] = {}

    def keep(self, items: Iterable[LocatedObject], now: float) -> None:
        """Replaces the memory. An item that was recalled, and not seen again, keeps its age."""
        self._seen_at = {item: self._recalled.get(item, now) for item in things_among(items)}

    def unlisted(
        self,
        goal: GraspGoal,
        held: LocatedObject | None,
        arm_hides: Callable[[LocatedObject], bool],
        now: float,
    ) -> list[LocatedObject]:
        listed = things_among([goal.target, *goal.obstacles, *filter(None, [held])])
        # The held object also appears at a new place, but that does not mean that another moved.
        standing = [new for new in listed[1:] if not held or new.label != held.label]
        if not (held and _is_at(goal.target, held)):
            standing.append(goal.target)
        arrived = [new for new in standing if not any(_is_at(new, old) for old in self._seen_at)]
        replaced = {o for o in self._seen_at for new in listed if overlap(o, new, OVERLAP_IN_GOALS)}
        unlisted = [old for old in self._seen_at if old not in replaced]
        for new in arrived:
            # If a label has left one place and appeared at another, that object has moved.
            alike = (old for old in unlisted if old.label == new.label)
            if moved := min(alike, key=lambda old: distance_on_table(old, new), default=None):
                unlisted.remove(moved)
        self._recalled = {
            old: self._seen_at[old]
            for old in unlisted
            if now - self._seen_at[old] <= (HIDDEN_BY_ARM_S if arm_hides(old) else OUT_OF_VIEW_S)
        }
        return list(self._recalled)


def _is_at(new: LocatedObject, old: LocatedObject) -> bool:
    return new.label == old.label and overlap(new, old, OVERLAP_IN_GOALS)
