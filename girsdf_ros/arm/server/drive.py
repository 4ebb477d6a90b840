"""Everything that is sent to the two controllers. Each command starts from a measured state."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.freshness import StallGuard
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.arm.planner.paths import Paths
from girsdf_ros.arm.planner.plan import Fingers
from girsdf_ros.arm.server.fingers import Opener, halting_s
from girsdf_ros.arm.server.joints import Joints
from girsdf_ros.arm.server.stream import POINT_TIMES, Stream
from girsdf_ros.core.records import Floats

Send = Callable[[str, Trajectory], None]
"""Takes a key of `arm.topics` and a command."""

TURNING_BACK = 2.25
"""A spline that reverses a moving arm keeps the speed limits at this many times the least time."""
OVERRUN_S = 0.04
"""An arm that is this far along the motion past its stopping point has missed the stop."""


@dataclass
class _Halt:
    """A stop that has not been sent yet, or that may have to be sent again."""

    stream: Stream
    until: float
    holds_fingers: bool
    rest_clock: float | None = None


class Drive:
    def __init__(
        self, arm: Arm, paths: Paths, joints: Joints, stalls: StallGuard, send: Send
    ) -> None:
        self._arm, self._joints, self._stalls, self._send = arm, joints, stalls, send
        self._halt: _Halt | None = None
        self._paths = paths
        self.opener = Opener(arm, joints, self._place_fingers)

    def can_move(self, now: float) -> bool:
        return self._state_is_within(limits.FRESH_TO_MOVE_S, now)

    def feed(self, stream: Stream, fingers: Fingers, now: float) -> None:
        if self.can_move(now) and (piece := stream.next_piece(now)):
            self._halt = None
            self.opener.give_up()
            if fingers in (Fingers.FREE, Fingers.CARRYING):
                self._move_arm(POINT_TIMES, piece.positions, piece.velocities)
            if fingers is not Fingers.CARRYING:
                self._move_fingers(POINT_TIMES, piece.positions[:, -1], piece.velocities[:, -1])

    def stop(self, stream: Stream, holds_fingers: bool, now: float) -> None:
        """Sends nothing until a fresh joint state comes; the last piece brakes by itself."""
        longest_piece_s = limits.HORIZON_S / limits.SLOWEST_SCALE
        self._halt = _Halt(stream, now + longest_piece_s, holds_fingers)
        self.keep_stopped(now)

    def keep_stopped(self, now: float) -> None:
        """Sends a pending stop, and repeats it if the arm keeps moving."""
        if self._halt and now > self._halt.until:
            self._halt = None
        if not (halt := self._halt) or not self._state_is_within(limits.FRESH_TO_STOP_S, now):
            return
        joints, stream = self._joints, halt.stream
        stream.observe(joints.state, joints.arm_at)
        if halt.rest_clock is not None and not (
            stream.moves_arm and stream.reached > halt.rest_clock + OVERRUN_S
        ):
            return
        if self._paths.distance(stream.nearest, joints.state) > 2 * self._arm.following_error:
            # A state so far off the path is probably wrong, and a stop would send the arm to it.
            return
        halt.rest_clock, length_s = stream.braking(now, joints.arm_at)
        rest = joints.state + stream.motion.at(halt.rest_clock) - stream.motion.at(stream.reached)
        # If the states are frozen or late, the arm is further on than they say, and must come back.
        back_s = self._paths.least_time(rest, stream.motion.at(stream.furthest_possible(now)))
        length_s = max(length_s, TURNING_BACK * back_s)
        self._move_arm(np.array([length_s]), rest[None], np.zeros((1, len(rest))))
        if halt.holds_fingers:
            self._place_fingers([halting_s(now - joints.gripper_at)], [joints.width])

    def _state_is_within(self, age_s: float, now: float) -> bool:
        return now - self._joints.arm_at <= age_s and not self._stalls.catching_up

    def _place_fingers(self, times: list[float], widths: list[float]) -> None:
        if self._halt:
            self._halt.holds_fingers = False
        self._move_fingers(np.array(times), np.array(widths), np.zeros(len(times)))

    def _move_arm(self, times: Floats, states: Floats, velocities: Floats) -> None:
        names = self._arm.joint_names
        self._send("trajectory", Trajectory(names, times, states[:, :-1], velocities[:, :-1]))

    def _move_fingers(self, times: Floats, widths: Floats, velocities: Floats) -> None:
        gripper = self._arm.gripper
        scale = (gripper.open - gripper.closed) / gripper.opening
        positions = gripper.closed + scale * widths[:, None].clip(0, gripper.opening)
        speeds = scale * velocities[:, None]
        self._send("gripper", Trajectory((gripper.joint,), times, positions, speeds))
