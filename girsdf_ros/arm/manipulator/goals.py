"""From a committed object to a goal, or to the reason why there is none."""

import math
from collections.abc import Iterable

from girsdf_ros.arm.limits import TARGET_MOVED_M
from girsdf_ros.arm.matching import is_unmoved
from girsdf_ros.arm.records import GraspGoal, LocatedObject, Outcome, TableView, things_among
from girsdf_ros.core.config.settings import ManipulatorSettings
from girsdf_ros.core.records import Intention
from girsdf_ros.intention.labels import plain, split_labels


class NoGoalError(Exception):
    """Its text tells the operator why a commit was dropped."""


class Goals:
    def __init__(self, settings: ManipulatorSettings) -> None:
        self._graspable = {plain(label) for label in split_labels(settings.graspable)}
        self._max_uncertainty_m = settings.max_uncertainty_m
        # A lab's own server may not track its load, so a lifted label is refused at any new place.
        self._lifted_labels: set[str] = set()
        self._stood_before: tuple[LocatedObject, ...] = ()

    def target(self, intention: Intention, view: TableView) -> LocatedObject:
        label = intention.label
        if plain(label) not in self._graspable:
            raise NoGoalError("it is not in manipulator.graspable")
        if view.problem:
            raise NoGoalError(view.problem)
        same = (o for o in view.objects if (o.id, o.label) == (intention.object_id, label))
        if (target := next(same, None)) is None:
            raise NoGoalError("it was not located on the table")
        if label in self._lifted_labels and not _find_unmoved(target, self._stood_before):
            raise NoGoalError(
                f"it may be the {label} in the fingers; if they are empty, run girsdf arm reset"
            )
        self._check_certain(target)
        return target

    def _check_certain(self, item: LocatedObject) -> None:
        if not item.uncertainty <= self._max_uncertainty_m:
            raise NoGoalError(
                f"its position is uncertain by {100 * item.uncertainty:.1f} cm, "
                "past manipulator.max_uncertainty_m"
            )

    def goal(self, target: LocatedObject, view: TableView) -> GraspGoal:
        """Builds the goal from the newest view, which may be seconds later than the commit."""
        if view.problem:
            raise NoGoalError(view.problem)
        if not view.stop_seen:
            raise NoGoalError("the stop marker has not been seen; lay it in view, uncovered")
        if (current := _find_unmoved(target, view.objects)) is None:
            raise NoGoalError("it has been moved")
        self._check_certain(current)
        return GraspGoal(current, tuple(o for o in view.objects if o is not current), view.head)

    def fingers_emptied(self) -> None:
        self._lifted_labels = set()

    def ended(self, goal: GraspGoal, outcome: Outcome) -> None:
        """The camera takes a lifted object for a new one that stands on the table behind it."""
        if outcome is Outcome.MISSED:
            self.fingers_emptied()
        elif outcome is Outcome.SUCCEEDED:
            self._lifted_labels = {goal.target.label}
            self._stood_before = things_among(goal.obstacles)
        elif outcome is not Outcome.REJECTED:
            self._lifted_labels.add(goal.target.label)
            self._stood_before = (goal.target, *things_among(goal.obstacles))


def _find_unmoved(item: LocatedObject, others: Iterable[LocatedObject]) -> LocatedObject | None:
    near = [other for other in others if is_unmoved(item, other, TARGET_MOVED_M)]
    return min(near, key=lambda other: math.dist(item.centre, other.centre), default=None)
