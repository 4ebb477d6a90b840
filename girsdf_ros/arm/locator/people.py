"""The space that hands and people may occupy.

A box gives only a direction: a hand may lie on the table, or hover anywhere between that and the
camera. So all of that stretch of the line of sight is kept clear, as a few upright blocks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from girsdf_ros.arm.limits import MISSING_S, OUT_OF_VIEW_S
from girsdf_ros.arm.locator.layout import Layout
from girsdf_ros.arm.locator.objects import CUT_PX
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.records import PERSON, LocatedObject, yaw_axes
from girsdf_ros.core.records import Box, Floats

NARROWEST_HAND_M = 0.07
"""No hand is narrower, so a box's width limits how near to the camera the hand can be."""
NEAREST_M, FARTHEST_M = 0.15, 1.5
NEAREST_SHARE = 0.6
"""Even a small box, as of a few fingers, may be at this share of the distance to the table."""
BLOCKS = 3
LEAST_TABLE_M, TABLE_MARGIN_M = 0.75, 0.1
"""The table is taken to reach at least so far from the head, and so far past its last tag."""
STANDING_SHARE, BODY_DEPTH_M = 0.9, 0.3
MOST_REMEMBERED = 12


@dataclass(frozen=True)
class _Person:
    blocks: tuple[LocatedObject, ...]
    middle: Floats
    seen_at: float


class People:
    """Someone who is no longer seen still counts for a while, where they last were."""

    def __init__(self, layout: Layout) -> None:
        self._table_z = layout.table_z
        self._tags = np.array([(tag.x, tag.y) for tag in layout.tags.values()])
        self._known: list[_Person] = []

    def step(self, boxes: Sequence[Box], pose: Pose, now: float) -> tuple[LocatedObject, ...]:
        def still_counts(person: _Person) -> bool:
            x, y = pose.project(person.middle)
            if any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in boxes):
                return False
            kept_s = MISSING_S if pose.shows(person.middle) else OUT_OF_VIEW_S
            return now - person.seen_at <= kept_s

        seen = [person for box in boxes if (person := self._locate(box, pose, now))]
        self._known = seen + list(filter(still_counts, self._known))[:MOST_REMEMBERED]
        blocks = (block for person in self._known for block in person.blocks)
        return tuple(replace(block, id=-number) for number, block in enumerate(blocks, 1))

    def _locate(self, box: Box, pose: Pose, now: float) -> _Person | None:
        x0, y0, x1, y1 = box
        grid = np.stack(np.meshgrid(np.linspace(x0, x1, 3), np.linspace(y0, y1, 3)), axis=-1)
        rays = pose.rays(grid)
        reach = pose.reach(rays, self._table_z)
        top, middle, foot = rays[1], rays[4], rays[7]
        foot_m = float(reach[7])
        feet_m = float((reach[6:] * np.hypot(*rays[6:, :2].T)).min())
        table_m = max(np.linalg.norm(self._tags - pose.head[:2], axis=1).max(), LEAST_TABLE_M)
        from_the_side = min(x0, pose.camera.width - x1) < CUT_PX and x1 - x0 > y1 - y0
        is_upright = (top[2] >= 0 or y0 < CUT_PX) and not from_the_side
        if is_upright and feet_m > table_m + TABLE_MARGIN_M:
            # Someone sits or stands beyond the tags, and the table's edge cuts their box.
            if foot_m > FARTHEST_M:
                return None
            distances = np.array([STANDING_SHARE * foot_m, foot_m + BODY_DEPTH_M])
        else:
            narrow_side = min(np.linalg.norm(rays[3] - rays[5]), np.linalg.norm(top - foot))
            far = min(float(reach.max()), FARTHEST_M)
            near = max(NARROWEST_HAND_M / max(float(narrow_side), 1e-3), NEAREST_M)
            near = min(near, NEAREST_SHARE * min(foot_m, far))
            distances = np.geomspace(near, far, BLOCKS + 1)
        yaw = math.atan2(middle[1], middle[0])
        ends = [pose.head + rays * np.minimum(reach, d)[:, None] for d in distances]
        blocks = tuple(self._block(np.vstack(pair), yaw) for pair in pairwise(ends))
        return _Person(blocks, ends[-1][4], now)

    def _block(self, points: Floats, yaw: float) -> LocatedObject:
        """The smallest block that stands on the table, is turned by `yaw`, and holds the points."""
        axes = yaw_axes(yaw)
        low, high = (points[:, :2] @ axes).min(axis=0), (points[:, :2] @ axes).max(axis=0)
        (x, y), (length, width) = (axes @ (low + high) / 2).tolist(), (high - low).tolist()
        height = max(float(points[:, 2].max()) - self._table_z, NARROWEST_HAND_M)
        if width > length:
            length, width, yaw = width, length, yaw + math.pi / 2
        centre = x, y, self._table_z + height / 2
        return LocatedObject(-1, PERSON, centre, (length, width, height), yaw)
