"""What is in the fingers, and opening them to let it go."""

import math
from collections.abc import Callable

from girsdf_ros.arm import limits
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.grips import wrong_catch
from girsdf_ros.arm.planner.plan import HeldObject
from girsdf_ros.arm.server.joints import STILL_M, Joints

SPLINE_PEAK = 1.7
"""From rest to rest, a spline peaks at 1.5 times its mean speed. The rest allows for lag."""


class Opener:
    """Opens the fingers, and repeats the command until they are measured to be open. `send` takes
    times, and the widths at which the fingers are to be at rest then."""

    def __init__(
        self, arm: Arm, joints: Joints, send: Callable[[list[float], list[float]], None]
    ) -> None:
        self._speed, self._joints, self._send = arm.gripper.speed, joints, send
        self._width = self._sent_from = 0.0
        self._checked_at = self._until = -math.inf

    def open(self, width: float, now: float) -> float:
        """Sends one command, which finishes even if the server dies. Returns its duration."""
        self._width, self._until = width, now + limits.OPEN_TRIED_S
        self._checked_at, self._sent_from = now, self._joints.width
        return self._command(now)

    def keep_opening(self, now: float) -> None:
        is_open = self._joints.width > self._width - limits.SAME_WIDTH_M
        if is_open and self._joints.gripper_at > self._checked_at:
            self.give_up()
        if self._checked_at + limits.OPEN_REPEAT_S <= now <= self._until:
            if self._joints.width < self._sent_from + STILL_M:
                self._command(now)
            self._checked_at, self._sent_from = now, self._joints.width

    def give_up(self) -> None:
        self._until = -math.inf

    def _command(self, now: float) -> float:
        age_s, start = now - self._joints.gripper_at, self._joints.width
        if age_s <= limits.FRESH_TO_STOP_S:
            # Halt first: on one long spline, closing fingers would overshoot before they turned.
            times, widths = [halting_s(age_s)], [start]
        else:
            # Their position is unknown, so allow time to open from fully closed.
            times, widths, start = [], [], 0.0
        opening_s = SPLINE_PEAK * (self._width - start) / self._speed
        length_s = sum(times) + max(opening_s, limits.STOP_S)
        self._send([*times, length_s], [*widths, self._width])
        return length_s


def halting_s(age_s: float) -> float:
    """The time that the fingers need to return to a position measured `age_s` ago."""
    return limits.STOP_S + 2 * age_s


class Load:
    """Only the server measures what is in the fingers, and only this class records it."""

    def __init__(self, arm: Arm, joints: Joints, opener: Opener) -> None:
        self._widest, self._joints, self._opener = arm.gripper.opening, joints, opener
        self.held: HeldObject | None = None
        self.opening_until = -math.inf
        self._gripped_m = 0.0
        """The width at which the fingers closed on what they hold; 0 once they begin to open."""
        self._empty_width_m = math.inf
        """The width at which the fingers were last left, if there was nothing in them."""

    def gripped(self, held: HeldObject) -> None:
        self.held, self._gripped_m = held, self._joints.width

    def putting_down(self) -> None:
        self._gripped_m = 0.0

    def put_down(self) -> None:
        self.held = None

    def grasp_ended(self) -> None:
        self._empty_width_m = math.inf if self.held else self._joints.width

    def open(self, width: float, now: float) -> None:
        width = min(max(width, self._joints.width + limits.LET_GO_M), self._widest)
        self.opening_until = now + self._opener.open(width, now)
        self.held, self._gripped_m, self._empty_width_m = None, 0.0, width

    def has_slipped(self) -> bool:
        width = self._joints.width
        if not self.held or width >= self._gripped_m - limits.SAME_WIDTH_M:
            return False
        slipped = width < limits.SLIPPED_SHARE * self._gripped_m
        return slipped or bool(wrong_catch(self.held.grip, width))

    def why_not_ready(self, now: float) -> str:
        """Why no grasp may begin with the fingers as they are; empty if one may."""
        width = self._joints.width
        if now < self.opening_until:
            return "The fingers are still opening."
        if not limits.SAME_WIDTH_M < width < self._widest - limits.SAME_WIDTH_M:
            # Fully open or closed fingers are empty: someone used the gripper's own controller.
            self.held, self._empty_width_m = None, width
        if self.held or abs(width - self._empty_width_m) < limits.SAME_WIDTH_M:
            return ""
        return (
            "The gripper is partly closed, perhaps on something that this server did not pick up. "
            "Take hold of that, and open the gripper fully: girsdf arm release."
        )
