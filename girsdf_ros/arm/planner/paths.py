"""Straight moves of the fingertips, each checked along its whole length and then timed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from girsdf_ros.arm.limits import LARGEST_JOINT_STEP, SPEED_SHARE
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.grips import RejectedError
from girsdf_ros.arm.planner.kinematics import Chain, Pose
from girsdf_ros.arm.planner.motion import Motion, Sweep
from girsdf_ros.arm.planner.shapes import Body, Prism
from girsdf_ros.arm.records import LocatedObject, Point
from girsdf_ros.core.records import Floats

STEP_M = 0.01
STEP_RAD = 0.06
ROUNDING_M = 0.001
SWEEP_STRIDE = 7
"""While the arm moves, only one in this many points of the gripper and its load is rechecked."""


class BlockedError(RejectedError):
    """An object is in the way, which a higher path may pass over."""


@dataclass(frozen=True)
class Constraints:
    obstacles: Sequence[Prism]
    head: Point
    load: Floats | None = None
    """Points on the held object, in the frame of the fingertips."""


class Paths:
    """A state is the joints' angles, and then the width between the fingers."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self.chain = Chain(arm)
        self.body = Body(arm)
        self._speeds = np.array([*(joint.speed for joint in arm.joints), arm.gripper.speed])

    def straight(self, start: Floats, goal: Pose, width: float, around: Constraints) -> Motion:
        origin = self.chain.pose(start[:-1])
        self._check_workspace(np.array([origin.position, goal.position]))
        shift = goal.position - origin.position
        turn = np.linalg.norm(origin.turn_to(goal))
        steps = np.linalg.norm(shift) / STEP_M, turn / STEP_RAD, abs(width - start[-1]) / STEP_M
        shares = np.linspace(0, 1, int(max(steps)) + 2)

        angles = [start[:-1]]
        for share in shares[1:]:
            pose = origin.towards(goal, share)
            solved = self.chain.solve(pose, angles[-1])
            if solved is None or np.abs(solved - angles[-1]).max() > LARGEST_JOINT_STEP:
                raise RejectedError(f"The arm cannot reach {_text(pose.position)} smoothly.")
            angles.append(solved)
        states = np.column_stack([angles, start[-1] + shares * (width - start[-1])])
        self._check_joints(states[:, :-1])

        skeletons = [self.chain.skeleton(row) for row in angles]
        links, radii, fixed = self.body.links(skeletons)
        tips = [skeleton.tip for skeleton in skeletons]
        hand = _placed(np.array([self.body.hand(row[-1]) for row in states]), tips)
        load = _placed(np.empty((0, 3)) if around.load is None else around.load, tips)
        points = np.concatenate([links, hand, load], axis=1)
        radii = np.pad(radii, (0, points.shape[1] - len(radii)))
        own = links.shape[1] + hand.shape[1]

        if too_near := self._near_head(points, radii, around.head):
            raise RejectedError(too_near)
        if (points[:, fixed:own, 2] - radii[fixed:own]).min() < self._arm.table_height:
            raise RejectedError("The arm would touch the table.")
        upright = np.linalg.norm(shift[:2]) < STEP_M and turn < STEP_RAD
        # Straight up or down, a load stays above its own place, however near its neighbours are.
        checked = np.s_[:own] if upright else np.s_[:]
        leaving = bool(upright and shift[2] > STEP_M / 2)
        _check_obstacles(points[:, checked], radii[checked], around.obstacles, leaving)

        travel = np.linalg.norm(np.diff(points, axis=0), axis=-1)
        by_joints = (np.abs(np.diff(states, axis=0)) / self._speeds).max(axis=1)
        least_s = np.maximum(travel.max(axis=1) / self._arm.tool_speed, by_joints)
        kept = np.r_[: links.shape[1], links.shape[1] : points.shape[1] : SWEEP_STRIDE]
        return Motion(states, least_s / SPEED_SHARE, Sweep(points[:, kept], radii[kept]))

    def intrusion(
        self, sweeps: Sequence[Sweep], head: Point, people: Sequence[LocatedObject]
    ) -> str:
        """Why planned moves are no longer safe; empty if they are. A zero `head` is not checked."""
        prisms = [Prism(person, self._arm.clearance) for person in people]
        for sweep in sweeps:
            if not all((prism.distance(sweep.centres) >= sweep.radii).all() for prism in prisms):
                return "A hand or a person is in the arm's path."
            if any(head) and (too_near := self._near_head(sweep.centres, sweep.radii, head)):
                return too_near
        return ""

    def hides(self, state: Floats, head: Point, item: LocatedObject) -> bool:
        """Whether the arm, in that state, is in the line of sight from the head to the object."""
        skeleton = self.chain.skeleton(state[:-1])
        links, radii, _ = self.body.links([skeleton])
        hand = _placed(self.body.hand(state[-1]), [skeleton.tip])
        points, radii = np.vstack([links[0], hand[0]]), np.pad(radii, (0, hand.shape[1]))
        sight = np.subtract(item.centre, head)
        along = ((points - head) @ sight / max(sight @ sight, 1e-9)).clip(0, 1)
        gaps = np.linalg.norm(points - head - np.outer(along, sight), axis=1) - radii
        return bool(gaps.min() < max(item.size) / 2)

    def distance(self, state: Floats, other: Floats) -> float:
        """How far any joint, or the tip of an open finger, differs between the two states."""
        places = []
        for skeleton in map(self.chain.skeleton, (state[:-1], other[:-1])):
            tip = skeleton.tip
            side = tip.rotation[:, 0] * self._arm.gripper.opening / 2
            places.append(np.vstack([skeleton.joints, tip.position - side, tip.position + side]))
        return float(np.linalg.norm(places[0] - places[1], axis=1).max())

    def least_time(self, state: Floats, other: Floats) -> float:
        """The time that the arm needs between two nearby states, at its speed limits."""
        by_joints = (np.abs(state - other) / self._speeds)[:-1].max()
        return max(float(by_joints), self.distance(state, other) / self._arm.tool_speed)

    def _check_workspace(self, ends: Floats) -> None:
        """The workspace is a box, so a straight line is inside it if both ends are."""
        low, high = np.transpose(self._arm.workspace)
        for end in ends:
            if (end < low - ROUNDING_M).any() or (end > high + ROUNDING_M).any():
                raise RejectedError(
                    f"The fingertips at {_text(end)} are outside the workspace; "
                    "the arm must start inside it, and the object stand there."
                )

    def _check_joints(self, angles: Floats) -> None:
        beyond = ((angles < self.chain.low) | (angles > self.chain.high)).any(axis=0)
        if beyond.any():
            raise RejectedError(f"{self._arm.joint_names[beyond.argmax()]} would pass its limit.")

    def _near_head(self, points: Floats, radii: Floats, head: Point) -> str:
        keep_out = self._arm.head_keep_out
        if not (np.linalg.norm(points - head, axis=-1) - radii).min() >= keep_out:
            return f"The arm would come within {keep_out:g} m of the wearer's head."
        return ""


def _check_obstacles(
    points: Floats, radii: Floats, obstacles: Sequence[Prism], leaving: bool
) -> None:
    """With `leaving`, a move may start too near, as after a stop, if it gets no nearer."""
    lowest = points[..., 2].min(axis=0) - radii
    for prism in obstacles:
        low = lowest < prism.top
        gaps = prism.distance(points[:, low]) - radii[low]
        if (gaps < (np.minimum(gaps[0], 0) if leaving else 0) - ROUNDING_M).any():
            raise BlockedError(f"The path does not clear the {prism.item.label}.")


def _placed(points: Floats, tips: list[Pose]) -> Floats:
    rotations = np.array([tip.rotation.T for tip in tips])
    return points @ rotations + np.array([tip.position for tip in tips])[:, None]


def _text(point: Floats) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*point)
