"""Forward and inverse kinematics of an arm's URDF or MJCF, by MuJoCo."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.core.errors import UserError, did_you_mean, one_line
from girsdf_ros.core.records import Floats

DAMPING = 1e-5
SOLVED = 1e-4
"""The pose error, in metres and radians, at which inverse kinematics has converged."""
MOST_ITERATIONS = 12
NOT_KINEMATIC = ("pairs", "sensors", "actuators", "tendons", "equalities", "keys", "geoms")
ASSETS = ("meshes", "skins", "hfields", "materials", "textures")


@dataclass(frozen=True)
class Pose:
    """The pose of the point between the fingertips. They close along x, and point along z."""

    position: Floats
    rotation: Floats

    def at_height(self, z: float) -> "Pose":
        return Pose(np.append(self.position[:2], z), self.rotation)

    def turn_to(self, other: "Pose") -> Floats:
        """The rotation from this pose to `other`, as a rotation vector in the base frame."""
        quaternion, turn = np.empty(4), np.empty(3)
        mujoco.mju_mat2Quat(quaternion, (other.rotation @ self.rotation.T).ravel())
        mujoco.mju_quat2Vel(turn, quaternion, 1.0)
        return turn

    def towards(self, other: "Pose", share: float) -> "Pose":
        quaternion, matrix = np.array([1.0, 0.0, 0.0, 0.0]), np.empty(9)
        mujoco.mju_quatIntegrate(quaternion, self.turn_to(other), share)
        mujoco.mju_quat2Mat(matrix, quaternion)
        position = self.position + share * (other.position - self.position)
        return Pose(position, matrix.reshape(3, 3) @ self.rotation)


@dataclass(frozen=True)
class Skeleton:
    """Each joint's position and axis, and the pose of the fingertips."""

    joints: Floats
    axes: Floats
    tip: Pose


class Chain:
    """The joints from the base to the tool, in the base frame. Not thread-safe."""

    def __init__(self, arm: Arm) -> None:
        self._model = model = _load(arm)
        self._data = data = mujoco.MjData(model)
        base, self._tool = _body(model, arm.base_frame), _body(model, arm.tool_frame)
        self._joints = _joints_between(model, base, self._tool, arm)
        self._addresses = model.jnt_qposadr[self._joints]
        self._columns = model.jnt_dofadr[self._joints]
        self._jacobian = np.empty((6, model.nv))

        limited = model.jnt_limited[self._joints, None]
        ranges = np.where(limited, model.jnt_range[self._joints], [-np.inf, np.inf])
        given = np.array([joint.range for joint in arm.joints])
        self.low, self.high = np.maximum(ranges, given)[:, 0], np.minimum(ranges, given)[:, 1]
        for name in np.array(arm.joint_names)[self.low >= self.high]:
            raise UserError(f"joints.{name}.range lies outside the model's; correct it.")

        mujoco.mj_kinematics(model, data)
        self._origin, self._axes = data.xpos[base].copy(), data.xmat[base].reshape(3, 3).copy()
        self._reach = arm.gripper.reach
        quarter_turn = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
        self._fingers = np.eye(3) if arm.gripper.closes_along == "x" else quarter_turn

    def pose(self, angles: Floats) -> Pose:
        self._data.qpos[self._addresses] = angles
        mujoco.mj_kinematics(self._model, self._data)
        tool = self._data.xmat[self._tool].reshape(3, 3)
        self._tip = self._data.xpos[self._tool] + self._reach * tool[:, 2]
        return Pose((self._tip - self._origin) @ self._axes, self._axes.T @ tool @ self._fingers)

    def skeleton(self, angles: Floats) -> Skeleton:
        tip = self.pose(angles)
        joints = (self._data.xanchor[self._joints] - self._origin) @ self._axes
        return Skeleton(joints, self._data.xaxis[self._joints] @ self._axes, tip)

    def solve(self, goal: Pose, angles: Floats) -> Floats | None:
        """Joint angles that reach the goal, found by damped least squares from `angles`."""
        for _ in range(MOST_ITERATIONS):
            pose = self.pose(angles)
            error = np.array([goal.position - pose.position, pose.turn_to(goal)])
            if np.abs(error).max() < SOLVED:
                return angles
            mujoco.mj_comPos(self._model, self._data)
            linear, angular = self._jacobian[:3], self._jacobian[3:]
            mujoco.mj_jac(self._model, self._data, linear, angular, self._tip, self._tool)
            jacobian = self._jacobian[:, self._columns]
            damped = jacobian @ jacobian.T + DAMPING * np.eye(6)
            angles = angles + jacobian.T @ np.linalg.solve(damped, (error @ self._axes.T).ravel())
        return None


def _load(arm: Arm) -> Any:
    """Loads only the kinematics, since MuJoCo cannot find the packages with a URDF's meshes."""
    if arm.model.suffix not in (".urdf", ".xml") or not arm.model.is_file():
        raise UserError(
            f"model: {arm.model} is not an existing .urdf or .xml file. Give its path from the "
            "description's folder; expand a xacro file first."
        )
    try:
        spec = mujoco.MjSpec.from_file(str(arm.model))
        for kind in (*NOT_KINEMATIC, *ASSETS):
            for element in list(getattr(spec, kind)):
                spec.delete(element)
        for site in spec.sites:
            site.material = ""
        spec.compiler.fusestatic = False
        spec.compiler.balanceinertia = True
        spec.compiler.boundmass = spec.compiler.boundinertia = 1e-3
        return spec.compile()
    except ValueError as error:
        raise UserError(f"Cannot read the model {arm.model}: {one_line(error)}") from error


def _body(model: Any, name: str) -> int:
    names = [model.body(index).name for index in range(model.nbody)]
    if name not in names:
        raise UserError(f"The model has no link {name}.{did_you_mean(name, names, cutoff=0)}")
    return names.index(name)


def _joints_between(model: Any, base: int, tool: int, arm: Arm) -> list[int]:
    joints: list[int] = []
    # Walks from the tool towards the root, until it meets a body that is fixed to the base.
    while model.body_weldid[tool] != model.body_weldid[base]:
        if tool == 0:
            raise UserError(f"{arm.base_frame} does not carry {arm.tool_frame}; check both frames.")
        joints[:0] = np.flatnonzero(model.jnt_bodyid == tool).tolist()
        tool = model.body_parentid[tool]
    names = tuple(model.joint(index).name for index in joints)
    simple = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))
    if len(joints) < 6 or not np.isin(model.jnt_type[joints], simple).all():
        raise UserError(
            f"An arm needs six or more turning or sliding joints from {arm.base_frame} to "
            f"{arm.tool_frame}, and the model has {', '.join(names) or 'none'}; check both frames."
        )
    if names != arm.joint_names:
        raise UserError(f"joints must be the model's, from the base on: {', '.join(names)}.")
    return joints
