"""Where the fingers go: from above, turned and opened so as to stay clear of the neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from operator import itemgetter

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.kinematics import Pose
from girsdf_ros.arm.planner.shapes import ROUND, Body, Prism, extent, top_of
from girsdf_ros.arm.records import GraspGoal, LocatedObject

NECKED = frozenset({"bottle", "goblet", "vase", "wine glass"})
SLACKS_M = (0.008, 0.003)
"""The gaps to try between each finger and the target, on top of the errors in its size and
position. They are small, since the detector may have missed a neighbour."""
SIDESTEPS_M = (0.0, -0.008, 0.008)
SLIDES_M = (-0.01, 0.01, -0.02, 0.02)
"""If no centred grip has room, the gripper is offset by these, and slides the target in."""
ROUND_YAWS = np.radians(np.arange(0, 180, 10))
SQUARE_YAWS = np.radians([90, 0])
AMPLE_GAP_M = 0.015
ABOVE_TABLE_M = 0.006


class RejectedError(Exception):
    """Why a goal cannot be carried out."""


@dataclass(frozen=True)
class Grip:
    pose: Pose
    opening: float
    item: LocatedObject
    """The target, where it is once the fingers have closed."""


def choose_grips(
    arm: Arm, body: Body, goal: GraspGoal, obstacles: Sequence[Prism], start: Pose
) -> list[Grip]:
    """The best grip at each yaw, sorted with the best first."""
    target = goal.target
    yaws = ROUND_YAWS if target.label in ROUND else SQUARE_YAWS + target.yaw
    fitting = [y for y in yaws if extent(target, y) + 2 * target.uncertainty < arm.gripper.opening]
    if not fitting:
        raise RejectedError(
            f"The {target.label} is {min(extent(target, yaw) for yaw in yaws):.3f} m wide, give or "
            f"take {target.uncertainty:.3f}, and the gripper opens {arm.gripper.opening:g} m."
        )
    centre = np.array([*target.centre[:2], _fingertip_height(arm, goal)])
    reach = np.linalg.norm(body.hand(arm.gripper.opening)[:, :2], axis=1).max() + 2 * AMPLE_GAP_M
    near = [prism for prism in obstacles if prism.distance(centre) < reach]
    start_yaw = yaw_of(start)
    sight = np.arctan2(*(centre - goal.head)[1::-1])

    blockers = []

    def options(yaw: float, slides: Sequence[float]) -> Iterator[tuple[float, Grip]]:
        turn = (yaw - start_yaw + np.pi / 2) % np.pi - np.pi / 2
        cos, sin = np.cos(start_yaw + turn), np.sin(start_yaw + turn)
        axes = np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, -1]])  # The fingers point down.
        snug = _widest(target, yaw)
        for slide, sidestep, slack in product(slides, SIDESTEPS_M if near else (0.0,), SLACKS_M):
            opening = snug + 2 * (slack + abs(slide))
            item = replace(target, centre=tuple((target.centre + slide * axes[:, 0]).tolist()))
            if slide and (opening > arm.gripper.opening or not _can_slide(item, near, arm)):
                continue
            opening = min(opening, arm.gripper.opening)
            pose = Pose(centre + axes[:, :2] @ (slide, sidestep), axes)
            hand = body.hand(opening) @ axes.T + pose.position
            gaps = [prism.distance(hand).min() for prism in near]
            gap = min([AMPLE_GAP_M, *gaps])
            if gap < 0:
                blockers.append(near[int(np.argmin(gaps))].item.label)
                continue
            # On its way down, the hand passes every height above this one.
            from_head = np.linalg.norm(hand[:, :2] - goal.head[:2], axis=1).min()
            score = gap + 0.8 * (opening - snug) / 2 - 0.6 * abs(sidestep) - 2 * abs(slide)
            score += min(from_head - arm.head_keep_out, 0) - 0.002 * abs(turn) - 0.1 * snug
            # Prefer closing along the line of sight. That corrects the largest position error,
            # and nothing tall stands on the near side, or it would hide the target.
            yield score - 0.006 * abs(np.sin(yaw - sight)), Grip(pose, opening, item)

    for slides in ((0.0,), SLIDES_M):
        best = (max(options(yaw, slides), key=itemgetter(0), default=None) for yaw in fitting)
        if scored := sorted(filter(None, best), key=itemgetter(0), reverse=True):
            return [grip for _, grip in scored]
    blocker = max(blockers, key=blockers.count)
    raise RejectedError(f"The {blocker} leaves the gripper no room at the {target.label}.")


def wrong_catch(grip: Grip, width: float) -> str:
    """Why what the fingers have closed on, at that width, is not the target; empty if it may be."""
    target = grip.item
    narrow_side = min(target.size[:2])
    # Use the shortest side, since the box around a bent object is much wider than the object.
    body = 0.0 if target.label in NECKED else limits.THINNEST_SHARE * min(target.size)
    finger = min(limits.HUMAN_FINGER_M, limits.THIN_TARGET_SHARE * narrow_side)
    if width < max(body, limits.NECK_SHARE * narrow_side, finger):
        return f"The fingers closed on something too thin to be the {target.label}, and let go."
    if width > _widest(target, yaw_of(grip.pose)):
        return f"The fingers closed on something too wide to be the {target.label}, and let go."
    return ""


def yaw_of(pose: Pose) -> float:
    return float(np.arctan2(pose.rotation[1, 0], pose.rotation[0, 0]))


def _widest(target: LocatedObject, yaw: float) -> float:
    return extent(target, yaw) * (1 + limits.SIZE_ERROR) + 2 * target.uncertainty


def _can_slide(item: LocatedObject, near: Sequence[Prism], arm: Arm) -> bool:
    """Whether it is too low to tip over, and clear of its neighbours where it arrives."""
    if item.size[2] > item.size[1]:
        return False
    points = Prism(item, 0, 0).surface(arm.table_height)
    return all(prism.distance(points).min() > 0 for prism in near)


def _fingertip_height(arm: Arm, goal: GraspGoal) -> float:
    """Below the target's middle if the fingers are long enough for the palm to clear its top."""
    height, length = goal.target.size[2], arm.gripper.finger[2]
    depth = min(0.8 * height, max(length - 0.01 - 1.5 * limits.SIZE_ERROR * height, length / 2))
    lowest = arm.table_height + ABOVE_TABLE_M
    if top_of(goal.target) <= lowest:
        raise RejectedError(f"The {goal.target.label} is too flat for the fingers.")
    return max(top_of(goal.target) - depth, lowest)
