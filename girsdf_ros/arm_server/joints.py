"""Where the arm and its fingers were last measured to be, and when."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from girsdf_ros.arm_server.description import Arm
from girsdf_ros.common.freshness import SenderClock

STILL_M = 0.001
STILL_S = 0.1


class Joints:
    """`state` is the joints' angles, then the width between the fingers."""

    def __init__(self, arm: Arm) -> None:
        self._gripper = arm.gripper
        self._columns = {name: i for i, name in enumerate((*arm.joint_names, arm.gripper.joint))}
        self.state = np.zeros(len(self._columns))
        self._measured_at = np.full(len(self._columns), -math.inf)
        # The joints in a message tell which driver sent it, and each may have its own clock.
        self._clocks: dict[frozenset[str], SenderClock] = defaultdict(SenderClock)
        self._still_width, self._still_since = math.inf, math.inf

    def hear(
        self, names: Sequence[str], positions: Iterable[float], now: float, stamp: float | None
    ) -> None:
        """In any order, and not always all at once: a gripper's driver may send its own."""
        at = self._clocks[frozenset(self._columns.keys() & names)].sent_at(stamp, now)
        for name, position in zip(names, positions, strict=False):
            column = self._columns.get(name)
            if column is not None and math.isfinite(position) and at >= self._measured_at[column]:
                is_gripper = name == self._gripper.joint
                self.state[column] = self._gripper.width(position) if is_gripper else position
                self._measured_at[column] = at
        if abs(self.width - self._still_width) > STILL_M:
            self._still_width, self._still_since = self.width, self.gripper_at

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
