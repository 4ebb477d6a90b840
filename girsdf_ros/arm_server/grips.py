"""Where the fingers go: from above, turned and opened so as to stay clear of the neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from girsdf_ros.arm_server.description import Arm
from girsdf_ros.arm_server.kinematics import Pose
from girsdf_ros.arm_server.shapes import ROUND, SIZE_ERROR, Body, Prism, extent, top_of
from girsdf_ros.common.grasping import GraspGoal

SLACKS_M = (0.014, 0.008, 0.003)
"""Between each finger and the target, beyond the errors in its size and position."""
SIDESTEPS_M = (0.0, -0.008, 0.008)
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


def choose_grips(
    arm: Arm, body: Body, goal: GraspGoal, obstacles: Sequence[Prism], start: Pose
) -> list[Grip]:
    """The best at each yaw, the best of all first."""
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
    start_yaw = np.arctan2(start.rotation[1, 0], start.rotation[0, 0])

    scored, blockers = [], []
    for yaw in fitting:
        turn = (yaw - start_yaw + np.pi / 2) % np.pi - np.pi / 2
        straight = Pose.downwards(centre, start_yaw + turn)
        snug = extent(target, yaw) * (1 + SIZE_ERROR) + 2 * target.uncertainty
        options = []
        for sidestep in SIDESTEPS_M if near else (0.0,):
            pose = Pose(centre + sidestep * straight.rotation[:, 1], straight.rotation)
            for slack in SLACKS_M:
                opening = min(snug + 2 * slack, arm.gripper.opening)
                hand = body.hand(opening) @ pose.rotation.T + pose.position
                gaps = [prism.distance(hand).min() for prism in near]
                gap = min([AMPLE_GAP_M, *gaps])
                if gap < 0:
                    blockers.append(near[int(np.argmin(gaps))].item.label)
                    continue
                # On its way down, the hand passes every height above this one.
                from_head = np.linalg.norm(hand[:, :2] - goal.head[:2], axis=1).min()
                score = gap + 0.8 * (opening - snug) / 2 - 0.6 * abs(sidestep)
                score += min(from_head - arm.head_keep_out, 0) - 0.002 * abs(turn) - 0.1 * snug
                options.append((score, Grip(pose, opening)))
        scored += sorted(options, key=lambda option: -option[0])[:1]
    if not scored:
        blocker = max(blockers, key=blockers.count)
        raise RejectedError(f"The {blocker} leaves the gripper no room at the {target.label}.")
    return [grip for _, grip in sorted(scored, key=lambda option: -option[0])]


def _fingertip_height(arm: Arm, goal: GraspGoal) -> float:
    """Below the middle if the fingers are long enough, with the palm clear of the top."""
    height, length = goal.target.size[2], arm.gripper.finger[2]
    depth = min(0.8 * height, max(length - 0.01 - 1.5 * SIZE_ERROR * height, length / 2))
    lowest = arm.table_height + ABOVE_TABLE_M
    if top_of(goal.target) <= lowest:
        raise RejectedError(f"The {goal.target.label} is too flat for the fingers.")
    return max(top_of(goal.target) - depth, lowest)
