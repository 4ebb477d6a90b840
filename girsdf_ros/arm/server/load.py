"""What is in the fingers. Only the server measures that, and only `Load` records it."""

import math

from girsdf_ros.arm.limits import LET_GO_M, SAME_WIDTH_M, SLIPPED_SHARE
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.grips import wrong_catch
from girsdf_ros.arm.planner.plan import HeldObject
from girsdf_ros.arm.server.joints import Joints
from girsdf_ros.arm.server.opening import Opener


class Load:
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
        width = min(max(width, self._joints.width + LET_GO_M), self._widest)
        self.opening_until = now + self._opener.open(width, now)
        self.held, self._gripped_m, self._empty_width_m = None, 0.0, width

    def has_slipped(self) -> bool:
        width = self._joints.width
        if not self.held or width >= self._gripped_m - SAME_WIDTH_M:
            return False
        return width < SLIPPED_SHARE * self._gripped_m or bool(wrong_catch(self.held.grip, width))

    def why_not_ready(self, now: float) -> str:
        """Why no grasp may begin with the fingers as they are; empty if one may."""
        width = self._joints.width
        if now < self.opening_until:
            return "The fingers are still opening."
        if not SAME_WIDTH_M < width < self._widest - SAME_WIDTH_M:
            # Fully open or closed fingers are empty: someone used the gripper's own controller.
            self.held, self._empty_width_m = None, width
        if self.held or abs(width - self._empty_width_m) < SAME_WIDTH_M:
            return ""
        return (
            "The gripper is partly closed, perhaps on something that this server did not pick up. "
            "Take hold of that, and open the gripper fully: girsdf arm release."
        )
