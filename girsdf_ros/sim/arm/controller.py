"""Does what ros2_control's joint trajectory controller does, at its default parameters."""

import numpy as np

from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.core.records import Floats


class Controller:
    def __init__(self, joints: tuple[str, ...], positions: Floats) -> None:
        self._joints = joints
        self._times = np.zeros(1)
        self._positions = positions[None].copy()
        self._velocities = np.zeros_like(self._positions)
        self._cubic = True

    @property
    def ends_at(self) -> float:
        return float(self._times[-1])

    def refusal(self, trajectory: Trajectory, starts_in_s: float) -> str:
        """Why the real controller would refuse it and keep its old trajectory; empty if not."""
        times, shape = trajectory.times, (len(trajectory.times), len(self._joints))
        if sorted(trajectory.joints) != sorted(self._joints):
            return "its joints are not the controller's"
        if not len(times):
            return "it is empty"
        given = trajectory.velocities.size
        if trajectory.positions.shape != shape or (given and trajectory.velocities.shape != shape):
            return "a point lacks a value for some joint"
        if given and np.abs(trajectory.velocities[-1]).max() > np.finfo(np.float32).eps:
            return "it does not end at rest"
        if starts_in_s + times[-1] < 0:
            return "it ends in the past"
        if (np.diff(times) <= 0).any():
            return "its times do not increase"
        return ""

    def replace(
        self, trajectory: Trajectory, now: float, start: float, position: Floats, velocity: Floats
    ) -> None:
        """The old trajectory is forgotten, and the new one begins from the measured state."""
        order = [trajectory.joints.index(joint) for joint in self._joints]
        positions = trajectory.positions[:, order]
        self._cubic = bool(trajectory.velocities.size)
        velocities = trajectory.velocities[:, order] if self._cubic else np.zeros_like(positions)
        times = start + trajectory.times
        first = 0 if times[0] > now else 1
        self._times = np.append(now, times)[first:]
        self._positions = np.vstack([position, positions])[first:]
        self._velocities = np.vstack([velocity, velocities])[first:]

    def sample(self, times: Floats) -> tuple[Floats, Floats]:
        """Positions and velocities: cubic between points, or linear if they had no velocities."""
        if times[0] >= self._times[-1]:
            held = np.tile(self._positions[-1], (len(times), 1))
            return held, np.zeros_like(held)
        after = self._times.searchsorted(times, side="right").clip(1, len(self._times) - 1)
        span = (self._times[after] - self._times[after - 1])[:, None]
        share = ((times - self._times[after - 1])[:, None] / span).clip(0, 1)
        start, change = self._positions[after - 1], np.diff(self._positions, axis=0)[after - 1]
        if not self._cubic:
            return start + share * change, (share < 1) * change / span
        leaving, arriving = self._velocities[after - 1] * span, self._velocities[after] * span
        square, cube = 3 * change - 2 * leaving - arriving, leaving + arriving - 2 * change
        positions = start + share * (leaving + share * (square + share * cube))
        return positions, (leaving + share * (2 * square + 3 * share * cube)) / span
