"""The simulated arm and its table. Nothing but friction holds an object in the fingers."""

from collections.abc import Sequence

import mujoco
import numpy as np
from scipy.linalg import block_diag

from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.arm.records import LocatedObject, yaw_axes
from girsdf_ros.arm.server.description import SIM, read_arm
from girsdf_ros.core.records import Floats
from girsdf_ros.sim.arm.controller import Controller
from girsdf_ros.sim.arm.world import body_name, build_model, thinned
from girsdf_ros.sim.table.arm_base import to_base
from girsdf_ros.sim.table.objects import TableObject

PERIOD_S = 0.025
"""The time between joint states."""
HOME = (0.0, 0.0, 1.7, 0.0, np.pi - 1.7, np.pi / 2)
LONGEST_CATCH_UP_S = 0.5
REST_S = 0.5
REST_MOVEMENT = 5e-4
"""If no coordinate changes by more in REST_S, with no trajectory running, the physics pauses."""


class Simulation:
    """Its time starts at 0."""

    def __init__(self, table: Sequence[TableObject]) -> None:
        self.arm = arm = read_arm(SIM)
        self.model = model = build_model(arm, table)
        self.data = data = mujoco.MjData(model)
        self.joint_names = (*arm.joint_names, arm.gripper.joint)
        self._standing = [(model.body(body_name(thing)).id, located(thing)) for thing in table]
        # The arm's joints come first in the model, each with its servo, then the two fingers.
        data.qpos[: len(HOME) + 2] = (*HOME, arm.gripper.open, arm.gripper.open)
        self._parts = {"trajectory": np.s_[: len(HOME)], "gripper": np.s_[len(HOME) : model.nu]}
        self.controllers = {
            key: Controller(self.joint_names[part], data.qpos[part])
            for key, part in self._parts.items()
        }
        # Aiming this far ahead cancels a servo's damping, as feeding the velocity forward would.
        self._lead_s = model.actuator_biasprm[:, 2] / model.actuator_biasprm[:, 1]
        self._still, self._still_since = data.qpos.copy(), 0.0
        mujoco.mj_forward(model, data)

    @property
    def positions(self) -> Floats:
        return self.data.qpos[: self.model.nu]

    @property
    def velocities(self) -> Floats:
        return self.data.qvel[: self.model.nu]

    def command(self, key: str, trajectory: Trajectory, starts_in_s: float = 0.0) -> str:
        """`key` is one of `arm.topics`. Returns why that controller refused, if it did."""
        controller, part, now = self.controllers[key], self._parts[key], self.data.time
        if not (refusal := controller.refusal(trajectory, starts_in_s)):
            state = self.positions[part], self.velocities[part]
            controller.replace(trajectory, now, now + starts_in_s, *state)
            self.wake(controller.ends_at)
        return refusal

    def wake(self, until: float) -> None:
        self._still_since = max(self._still_since, until)

    def advance(self, time: float) -> bool:
        """Steps the physics up to that time. Returns False if everything is at rest."""
        data, step_s = self.data, self.model.opt.timestep
        if data.time - self._still_since > REST_S:
            data.time, data.qvel[:] = time, 0
            return False
        data.time = max(data.time, time - LONGEST_CATCH_UP_S)
        times = data.time + step_s * np.arange(round((time - data.time) / step_s))
        if len(times):
            samples = [controller.sample(times) for controller in self.controllers.values()]
            positions, velocities = (np.hstack(column) for column in zip(*samples, strict=True))
            for data.ctrl[:] in positions + self._lead_s * velocities:
                mujoco.mj_step(self.model, data)
        if np.abs(data.qpos - self._still).max() > REST_MOVEMENT:
            self._still = data.qpos.copy()
            self.wake(data.time)
        return True

    def objects(self) -> tuple[LocatedObject, ...]:
        """Each object's true position and yaw. A tilt is left out."""
        found = []
        for body, item in self._standing:
            turn = self.data.xmat[body].reshape(3, 3)
            shift = turn @ (item.centre - self.model.body_pos[body])
            x, y, z = (self.data.xpos[body] + shift).tolist()
            yaw = item.yaw + float(np.arctan2(turn[1, 0], turn[0, 0]))
            found.append(LocatedObject(item.id, item.label, (x, y, z), item.size, yaw))
        return tuple(found)


def located(thing: TableObject) -> LocatedObject:
    """The narrowest upright box around the object, in the arm's base frame."""
    points = to_base(np.concatenate([thinned(part.points, 41, 40) for part in thing.parts]))
    points = points.reshape(-1, 3)
    yaws = np.radians(np.arange(-90, 90))
    yaw = yaws[np.ptp(points[:, :2] @ [-np.sin(yaws), np.cos(yaws)], axis=0).argmin()]
    axes = block_diag(yaw_axes(yaw), 1)
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    centre, size = (axes @ (low + high) / 2).tolist(), (high - low).tolist()
    return LocatedObject(thing.object_id, thing.label, tuple(centre), tuple(size), float(yaw))
