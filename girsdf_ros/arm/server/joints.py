"""Where the arm and its fingers were last measured to be, and when."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from girsdf_ros.arm.freshness import SenderClock
from girsdf_ros.arm.limits import GLITCH_RAD, GLITCH_SPEED
from girsdf_ros.arm.planner.arm import Arm

STILL_M = 0.001
STILL_S = 0.1


class Joints:
    """`state` is the joints' angles, then the width between the fingers."""

    def __init__(self, arm: Arm) -> None:
        self._gripper = arm.gripper
        self._columns = {name: i for i, name in enumerate((*arm.joint_names, arm.gripper.joint))}
        self._speeds = [*(joint.speed for joint in arm.joints), math.inf]
        self.state = np.zeros(len(self._columns))
        self._measured_at = np.full(len(self._columns), -math.inf)
        # The joints in a message tell which driver sent it, and each may have its own clock.
        self._clocks: dict[frozenset[str], SenderClock] = defaultdict(SenderClock)
        self._still_width, self._still_since = math.inf, math.inf

    def hear(
        self, names: Sequence[str], positions: Iterable[float], now: float, stamp: float | None
    ) -> None:
        """Takes any joints, in any order: a gripper's driver may send a message of its own."""
        at = self._clocks[frozenset(self._columns.keys() & names)].sent_at(stamp, now)
        heard = {
            column: self._gripper.width(position) if name == self._gripper.joint else position
            for name, position in zip(names, positions, strict=False)
            if (column := self._columns.get(name)) is not None
            and math.isfinite(position)
            and at >= self._measured_at[column]
        }
        # A driver that restarts, or a stray publisher, may send zeros.
        if not any(self._is_glitch(column, value, at) for column, value in heard.items()):
            self.state[list(heard)] = list(heard.values())
            self._measured_at[list(heard)] = at
        if abs(self.width - self._still_width) > STILL_M:
            self._still_width, self._still_since = self.width, self.gripper_at

    def _is_glitch(self, column: int, value: float, at: float) -> bool:
        reach = GLITCH_SPEED * self._speeds[column] * max(at - self._measured_at[column], 1e-3)
        return bool(abs(value - self.state[column]) > reach + GLITCH_RAD)

    @property
    def width(self) -> float:
        return float(self.state[-1])

    @property
    def arm_at(self) -> float:
        return float(self._measured_at[:-1].min())

    @property
    def gripper_at(self) -> float:
        return float(self._measured_at[-1])

    @property
    def fingers_are_still(self) -> bool:
        return self.gripper_at - self._still_since >= STILL_S

    def unheard_since(self, time: float) -> str:
        """The name of a joint that has not been measured since then; empty if all have."""
        oldest = int(self._measured_at.argmin())
        return list(self._columns)[oldest] if self._measured_at[oldest] < time else ""
