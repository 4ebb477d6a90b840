"""Opens the fingers, and repeats the command until they are measured to be open."""

import math
from collections.abc import Callable

from girsdf_ros.arm.limits import FRESH_TO_STOP_S, OPEN_REPEAT_S, OPEN_TRIED_S, SAME_WIDTH_M, STOP_S
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.server.joints import STILL_M, Joints

SPLINE_PEAK = 1.7
"""From rest to rest, a spline peaks at 1.5 times its mean speed. The rest allows for lag."""


class Opener:
    """`send` takes times, and the widths at which the fingers are to be at rest then."""

    def __init__(
        self, arm: Arm, joints: Joints, send: Callable[[list[float], list[float]], None]
    ) -> None:
        self._speed, self._joints, self._send = arm.gripper.speed, joints, send
        self._width = self._sent_from = 0.0
        self._checked_at = self._until = -math.inf

    def open(self, width: float, now: float) -> float:
        """Sends one command, which finishes even if the server dies. Returns its duration."""
        self._width, self._until = width, now + OPEN_TRIED_S
        self._checked_at, self._sent_from = now, self._joints.width
        return self._command(now)

    def keep_opening(self, now: float) -> None:
        if (
            self._joints.width > self._width - SAME_WIDTH_M
            and self._joints.gripper_at > self._checked_at
        ):
            self.give_up()
        if self._checked_at + OPEN_REPEAT_S <= now <= self._until:
            if self._joints.width < self._sent_from + STILL_M:
                self._command(now)
            self._checked_at, self._sent_from = now, self._joints.width

    def give_up(self) -> None:
        self._until = -math.inf

    def _command(self, now: float) -> float:
        age_s, start = now - self._joints.gripper_at, self._joints.width
        if age_s <= FRESH_TO_STOP_S:
            # Halt first: on one long spline, closing fingers would overshoot before they turned.
            times, widths = [halting_s(age_s)], [start]
        else:
            # Their position is unknown, so allow time to open from fully closed.
            times, widths, start = [], [], 0.0
        length_s = sum(times) + max(SPLINE_PEAK * (self._width - start) / self._speed, STOP_S)
        self._send([*times, length_s], [*widths, self._width])
        return length_s


def halting_s(age_s: float) -> float:
    """The time that the fingers need to return to a position measured `age_s` ago."""
    return STOP_S + 2 * age_s
