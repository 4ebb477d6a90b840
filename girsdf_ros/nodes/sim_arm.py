"""sim_arm: the demo's table and an arm in MuJoCo, in real time.

Subscribes  sim/joint_trajectory_controller/joint_trajectory and
            sim/gripper_controller/joint_trajectory (JointTrajectory)
Publishes   sim/joint_states (JointState), 40 times a second
            sim/objects (TableView), where the objects really are, 10 times a second
"""

import time
from functools import partial

import numpy as np
from girsdf import msg
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.arm.records import TableView
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.core.records import Floats
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.grasp_messages import table_message
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.sim.arm.poses import PoseLog
from girsdf_ros.sim.arm.stage import PERIOD_S, Simulation
from girsdf_ros.sim.table.arm_base import to_base
from girsdf_ros.sim.table.camera import EYE
from girsdf_ros.sim.table.demo_table import lay_table

OBJECTS = "sim/objects"
TICKS_PER_OBJECTS = 4


class SimArmNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("sim_arm")
        self._simulation = Simulation(lay_table())
        poses = self.settings.sim_arm.poses
        self._log = PoseLog(expanded(poses)) if poses else None
        arm_topics = self._simulation.arm.topics
        self._states = self.create_publisher(JointState, arm_topics["joint_states"], 10)
        self._objects = self.create_publisher(msg.TableView, OBJECTS, 10)
        for key in ("trajectory", "gripper"):
            self.create_subscription(JointTrajectory, arm_topics[key], partial(self._obey, key), 1)
        self._began_at = time.monotonic()
        self._ticks = 0
        self._table: msg.TableView | None = None
        self.every(PERIOD_S, self._tick)

    def destroy_node(self) -> None:
        if self._log:
            self._log.close()
        super().destroy_node()

    def _obey(self, key: str, message: JointTrajectory) -> None:
        self._simulation.advance(time.monotonic() - self._began_at)
        stamp = messages.time_of(message.header)
        starts_in_s = stamp - self.now() if stamp else 0.0
        if refusal := self._simulation.command(key, trajectory_from(message), starts_in_s):
            self.get_logger().error(f"Ignored a trajectory: {refusal}.")

    def _tick(self) -> None:
        simulation, now = self._simulation, self.now()
        if simulation.advance(time.monotonic() - self._began_at):
            self._table = None
            if self._log:
                self._log.add(now, simulation.data.qpos)
        header = messages.header(now, simulation.arm.base_frame)
        self._states.publish(
            JointState(
                header=header,
                name=simulation.joint_names,
                position=simulation.positions.tolist(),
                velocity=simulation.velocities.tolist(),
            )
        )
        self._ticks += 1
        if self._ticks % TICKS_PER_OBJECTS == 0:
            if self._table is None:
                view = TableView(now, head=tuple(to_base(EYE)), objects=simulation.objects())
                self._table = table_message(view, header.frame_id, "")
            self._table.header = header
            self._objects.publish(self._table)


def trajectory_from(message: JointTrajectory) -> Trajectory:
    points = message.points
    return Trajectory(
        tuple(message.joint_names),
        np.array([Duration.from_msg(point.time_from_start).nanoseconds * 1e-9 for point in points]),
        _rows([point.positions for point in points]),
        _rows([point.velocities for point in points]),
    )


def _rows(rows: list[list[float]]) -> Floats:
    """Rows of unequal length come out flat, a shape that the controller refuses."""
    return np.array(rows) if len(set(map(len, rows))) < 2 else np.concatenate(rows)
