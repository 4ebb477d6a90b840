"""Objects as upright prisms, and the arm as spheres and points, for measuring gaps between them."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.arm.limits import HEADROOM_M, SIZE_ERROR
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.kinematics import Skeleton
from girsdf_ros.arm.records import LocatedObject, yaw_axes
from girsdf_ros.core.records import Floats

ROUND = frozenset(
    {"apple", "bottle", "bowl", "can", "cup", "goblet", "orange", "sports ball", "wine glass"}
)
"""These objects' yaw cannot be seen, so each counts as a cylinder as wide as its longer side."""
HAND_SPACING_M = 0.0125
LOAD_SPACING_M = 0.02


def top_of(item: LocatedObject) -> float:
    return item.centre[2] + item.size[2] / 2


def extent(item: LocatedObject, yaw: float) -> float:
    """The object's width in that direction."""
    if item.label in ROUND:
        return max(item.size[:2])
    turn = yaw - item.yaw
    return float(item.size[0] * abs(np.cos(turn)) + item.size[1] * abs(np.sin(turn)))


class Prism:
    """The space that an object may occupy, with margins. It has a top, and no bottom."""

    def __init__(
        self, item: LocatedObject, clearance: float, size_error: float = SIZE_ERROR
    ) -> None:
        margin = clearance + item.uncertainty
        sides = np.array([extent(item, item.yaw), extent(item, item.yaw + np.pi / 2)])
        self.item, self.half_size = item, sides * (1 + size_error) / 2 + margin
        self.top = top_of(item) + size_error * item.size[2] + margin + HEADROOM_M

    def distance(self, points: Floats) -> Floats:
        """Each point's signed distance: negative inside."""
        x, y = points[..., 0] - self.item.centre[0], points[..., 1] - self.item.centre[1]
        if self.item.label in ROUND:
            sideways = np.sqrt(x * x + y * y) - self.half_size[0]
        else:
            cos, sin = yaw_axes(self.item.yaw)[:, 0]
            along, across = np.abs(cos * x + sin * y), np.abs(cos * y - sin * x)
            sideways = _intersect(along - self.half_size[0], across - self.half_size[1])
        return _intersect(sideways, points[..., 2] - self.top)

    def surface(self, bottom: float) -> Floats:
        low, high = [*-self.half_size, bottom], [*self.half_size, self.top]
        points = box_surface(low, high, LOAD_SPACING_M)
        flat = points[:, :2]
        if self.item.label in ROUND:
            flat = flat / np.maximum(np.linalg.norm(flat, axis=1) / self.half_size[0], 1)[:, None]
        points[:, :2] = flat @ yaw_axes(self.item.yaw).T + self.item.centre[:2]
        return points


def _intersect(first: Floats, second: Floats) -> Floats:
    """The signed distance to the intersection of two perpendicular shapes, from that to each."""
    corner = (first > 0) & (second > 0)
    return np.where(corner, np.sqrt(first * first + second * second), np.maximum(first, second))


def box_surface(low: ArrayLike, high: ArrayLike, spacing: float) -> Floats:
    low, high = np.asarray(low), np.asarray(high)
    last = np.ceil((high - low) / spacing).astype(int).clip(1)
    grid = np.indices(last + 1).reshape(3, -1).T
    return low + (high - low) * grid[((grid == 0) | (grid == last)).any(axis=1)] / last


class Body:
    """The links and the gripper, at the sizes that the arm's description gives."""

    def __init__(self, arm: Arm) -> None:
        self._joints = arm.joints
        thickness, breadth, length = arm.gripper.finger
        span, depth, height = arm.gripper.palm
        self._wrist = np.array([0, 0, -length - height])
        surface = partial(box_surface, spacing=HAND_SPACING_M)
        finger = surface([0, -breadth / 2, -length], [thickness, breadth / 2, 0])
        palm = surface([-span / 2, -depth / 2, -length - height], [span / 2, depth / 2, -length])
        self._closed = np.concatenate([finger, finger * [-1, 1, 1], palm])
        self._spread = np.zeros_like(self._closed)
        self._spread[:, 0] = np.repeat([0.5, -0.5, 0], [len(finger), len(finger), len(palm)])

    def hand(self, width: float) -> Floats:
        """Points on the gripper, in the frame of its fingertips."""
        return self._closed + width * self._spread

    def links(self, skeletons: list[Skeleton]) -> tuple[Floats, Floats, int]:
        """Spheres' centres in each posture, their radii, and how many are of the first link."""
        wrists = [s.tip.position + s.tip.rotation @ self._wrist for s in skeletons]
        ends = np.array([[*s.joints, wrist] for s, wrist in zip(skeletons, wrists, strict=True)])
        axes = np.array([skeleton.axes for skeleton in skeletons])
        centres, radii = [], []
        for index, joint in enumerate(self._joints):
            start, end = ends[:, index], ends[:, index + 1]
            count = int(2 * np.linalg.norm(end - start, axis=1).max() / joint.radius) + 2
            aside = joint.offset * axes[:, index, None]
            centres.append(np.linspace(start, end, count, axis=1) + aside)
            radii.append(np.full(count, joint.radius))
        return np.concatenate(centres, axis=1), np.concatenate(radii), len(radii[0])
