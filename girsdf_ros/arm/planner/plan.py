"""The steps of one grasp, all of them checked before the first is taken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.matching import is_same_object, is_unmoved_neighbour
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.grips import Grip, RejectedError, choose_grips, yaw_of
from girsdf_ros.arm.planner.kinematics import Pose
from girsdf_ros.arm.planner.motion import Motion
from girsdf_ros.arm.planner.paths import BlockedError, Constraints, Paths
from girsdf_ros.arm.planner.shapes import Prism, extent
from girsdf_ros.arm.records import GraspGoal, LocatedObject, things_among
from girsdf_ros.core.records import Floats

HOVER_M = 0.015
LIFT_M = 0.04
HEIGHT_STEP_M = 0.08
ARRIVED_M = 0.004
"""Fingertips that are this near to a position need no move to reach it."""
GRIPS_TRIED = 4


class Fingers(Enum):
    FREE = auto()
    CLOSING = auto()
    CARRYING = auto()
    RELEASING = auto()


@dataclass(frozen=True)
class Step:
    phase: str
    motion: Motion
    fingers: Fingers


@dataclass(frozen=True)
class HeldObject:
    """An object in the fingers: where it stood, among what, and how it was gripped."""

    item: LocatedObject
    neighbours: tuple[LocatedObject, ...]
    grip: Grip


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    taken: HeldObject


class Planner:
    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._paths = Paths(arm)

    def plan(self, goal: GraspGoal, state: Floats, held: HeldObject | None) -> Plan:
        """Raises RejectedError. `state` is the joints' angles, then the fingers' width. What is
        `held` is put back first, and is picked up again if `held.item` itself is the target."""
        _check_goal(goal, self._arm.table_height)
        steps: list[Step] = []
        if held:
            goal = self._without_held(held, goal, state)
            steps = self._put_back(held, goal, state)
            state = steps[-1].motion.states[-1]
            if not is_same_object(goal.target, held.item):
                goal = replace(goal, obstacles=(*goal.obstacles, held.item))

        failures = []
        for grip in islice(self._grips(goal, state), 2 * GRIPS_TRIED):
            taken = HeldObject(grip.item, things_among(goal.obstacles), grip)
            try:
                return Plan((*steps, *self._take(taken, goal, state)), taken)
            except RejectedError as failure:
                failures.append(failure)
        raise failures[0]

    def _grips(self, goal: GraspGoal, state: Floats) -> Iterator[Grip]:
        obstacles = self._prisms(*goal.obstacles)
        for grip in choose_grips(self._arm, self._paths.body, goal, obstacles, self._pose(state)):
            yield grip
            # The same grip turned by 180 degrees, for a wrist that is near its limit.
            yield replace(grip, pose=Pose(grip.pose.position, grip.pose.rotation * [-1, -1, 1]))

    def _take(self, taken: HeldObject, goal: GraspGoal, state: Floats) -> list[Step]:
        grip, table = taken.grip, self._arm.table_height
        others = Constraints(self._prisms(*goal.obstacles), goal.head)
        everything = Constraints(self._prisms(goal.target, *goal.obstacles), goal.head)
        loaded = replace(others, load=self._load(taken))
        straight = self._paths.straight

        above = grip.pose.at_height(everything.obstacles[0].top + HOVER_M)
        approach = self._travel(state, above, grip.opening, everything)
        descend = straight(approach[-1].states[-1], grip.pose, grip.opening, others)
        close = straight(descend.states[-1], grip.pose, 0.0, others)

        width = min(extent(goal.target, yaw_of(grip.pose)), grip.opening)
        gripped = np.append(descend.states[-1, :-1], width)
        height = grip.pose.position[2]
        shown = Pose(np.add(self._arm.present, [0, 0, height - table]), grip.pose.rotation)
        lift, *present = self._travel(gripped, shown, width, loaded, height + LIFT_M)
        return [
            *(Step("approach", motion, Fingers.FREE) for motion in approach),
            Step("descend", descend, Fingers.FREE),
            Step("close", close, Fingers.CLOSING),
            Step("lift", lift, Fingers.CARRYING),
            *(Step("present", motion, Fingers.CARRYING) for motion in present),
        ]

    def _put_back(self, held: HeldObject, goal: GraspGoal, state: Floats) -> list[Step]:
        grip, straight = held.grip, self._paths.straight
        off_its_spot_m = np.linalg.norm((self._pose(state).position - grip.pose.position)[:2])
        # If the arm stopped before it had moved the object away, the camera still sees it there.
        on_its_spot = off_its_spot_m <= ARRIVED_M
        others = (item for item in (goal.target, *goal.obstacles) if item is not held.item)
        seen = [item for item in others if not (on_its_spot and is_same_object(item, held.item))]
        footprint = Prism(held.item, 0, 0).surface(self._arm.table_height)
        # Neighbours that have not moved count as they were measured when the grip was found to
        # clear them. That also keeps those that the arm now hides.
        new = [o for o in seen if not any(is_unmoved_neighbour(o, old) for old in held.neighbours)]
        for item in new:
            if Prism(item, 0, 0).distance(footprint).min() < 0:
                raise RejectedError(
                    f"The {item.label} stands where the {held.item.label} goes back; move it."
                )
        around = Constraints(self._prisms(*held.neighbours, *new), goal.head)
        loaded = replace(around, load=self._load(held))

        carry = []
        if not on_its_spot:
            above = grip.pose.at_height(grip.pose.position[2] + LIFT_M)
            carry = self._travel(state, above, state[-1], loaded)
        lowered_from = carry[-1].states[-1] if carry else state
        carry.append(straight(lowered_from, grip.pose, state[-1], loaded))
        release = straight(carry[-1].states[-1], grip.pose, grip.opening, around)
        return [
            *(Step("put back", motion, Fingers.CARRYING) for motion in carry),
            Step("release", release, Fingers.RELEASING),
        ]

    def _travel(
        self, state: Floats, goal: Pose, width: float, around: Constraints, rise_to: float = np.inf
    ) -> list[Motion]:
        """Straight up, then across, to end at or above the goal. It crosses as low as `rise_to` or
        the goal's height only if the arm cannot do so at `CROSSING_M`."""
        lowest = min(goal.position[2], rise_to)
        hanging = 0.0 if around.load is None else around.load[:, 2].max()
        high = self._arm.table_height + limits.CROSSING_M + hanging
        # A move with `rise_to` must end at the goal's height, so it cannot cross any higher.
        high = min(high, goal.position[2]) if rise_to < np.inf else high
        over_all = max((p.top for p in around.obstacles), default=lowest) + hanging + HOVER_M
        over_all = min(over_all, self._arm.workspace[2][1])
        if high > lowest:
            with suppress(RejectedError):
                return self._cross(state, goal, width, around, high, over_all)
        return self._cross(state, goal, width, around, lowest, over_all)

    def _cross(
        self, state: Floats, goal: Pose, width: float, around: Constraints, low: float, high: float
    ) -> list[Motion]:
        """Crosses at the least height from `low` to `high` that nothing blocks."""
        start, failure = self._pose(state), None
        for height in (*np.arange(low, high, HEIGHT_STEP_M), max(low, high)):
            try:
                motions, across_from = [], state
                if height > start.position[2] + ARRIVED_M:
                    up = self._paths.straight(state, start.at_height(height), state[-1], around)
                    motions, across_from = [up], up.states[-1]
                end = goal.at_height(max(height, goal.position[2]))
                return [*motions, self._paths.straight(across_from, end, width, around)]
            except RejectedError as error:
                failure = failure or error
                if not isinstance(error, BlockedError):
                    break
        assert failure
        raise failure

    def _without_held(self, held: HeldObject, goal: GraspGoal, state: Floats) -> GraspGoal:
        """Removes the held object, which the camera takes for one on the table behind it."""
        centre = self._pose(state).position + held.item.centre - held.grip.pose.position
        sight = (centre - goal.head) / np.linalg.norm(centre - goal.head)

        def is_held(item: LocatedObject) -> bool:
            offset = np.subtract(item.centre, goal.head)
            in_line = np.linalg.norm(np.cross(offset, sight)) < max(item.size)
            known = any(is_same_object(item, neighbour) for neighbour in held.neighbours)
            elsewhere = not known and not is_same_object(item, held.item)
            return bool(item.label == held.item.label and in_line and elsewhere)

        if is_held(goal.target):
            raise RejectedError(f"The arm is already holding the {held.item.label}.")
        return replace(goal, obstacles=tuple(o for o in goal.obstacles if not is_held(o)))

    def _load(self, taken: HeldObject) -> Floats:
        points = Prism(taken.item, 0).surface(self._arm.table_height)
        return (points - taken.grip.pose.position) @ taken.grip.pose.rotation

    def _prisms(self, *items: LocatedObject) -> list[Prism]:
        return [Prism(item, self._arm.clearance) for item in items]

    def _pose(self, state: Floats) -> Pose:
        return self._paths.chain.pose(state[:-1])


def _check_goal(goal: GraspGoal, table_height: float) -> None:
    if len(goal.obstacles) > limits.MOST_OBSTACLES:
        raise RejectedError(f"There are over {limits.MOST_OBSTACLES} obstacles.")
    if not np.isfinite(goal.head).all() or not np.any(goal.head):
        raise RejectedError("The goal does not say where the wearer's head is.")
    for item in (goal.target, *goal.obstacles):
        if not np.isfinite([*item.centre, *item.size, item.yaw, item.uncertainty]).all():
            raise RejectedError(f"The {item.label}'s pose, size or uncertainty is not a number.")
        largest = limits.LARGEST_TARGET_M if item is goal.target else np.inf
        if min(item.size) <= 0 or max(item.size) > largest or item.uncertainty < 0:
            raise RejectedError(f"The {item.label}'s size or uncertainty is not one in metres.")
    target = goal.target
    if abs(target.centre[2] - target.size[2] / 2 - table_height) > limits.OFF_TABLE_M:
        raise RejectedError(
            f"The {target.label} does not stand on the table; check table_height and the tags."
        )
