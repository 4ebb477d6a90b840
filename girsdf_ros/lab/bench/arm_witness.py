"""Records a graph's commands to the simulated arm, and its motion. Times are wall-clock times."""

import math
import time

import numpy as np
from girsdf import msg
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.server.description import SIM, read_arm
from girsdf_ros.core import topics
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import BaseNode

DEPTH = 200
UNDER_WAY, AT_REST = 0.1, 0.02
"""Thresholds on the speed of the fastest joint, in rad/s."""
RESTING_STATES = 8
SACCADE_PX = 60


class ArmWitness(BaseNode):
    def __init__(self, namespace: str, hears_gaze: bool = False) -> None:
        super().__init__("witness", namespace=namespace)
        self.commands: list[tuple[float, JointTrajectory]] = []
        self.states: list[msg.ArmState] = []
        self.speeds: list[tuple[float, float]] = []
        self._stopped_at: list[float] = []
        self.tags_left_at = 0.0
        """The capture time of the last frame whose tags gave a pose."""
        self._gaze: list[msg.Gaze] = []
        self._arm = arm = read_arm(SIM)
        self.create_subscription(
            JointTrajectory, arm.topics["trajectory"], self._take_command, DEPTH
        )
        self.create_subscription(JointState, arm.topics["joint_states"], self._take_joints, DEPTH)
        self.create_subscription(msg.ArmState, topics.ARM_STATE, self._take_state, DEPTH)
        self.create_subscription(msg.TableView, topics.TABLE, self._take_table, DEPTH)
        if hears_gaze:
            self.create_subscription(msg.Gaze, topics.GAZE, self._gaze.append, DEPTH)
        self._stop_topic = self.create_publisher(Empty, topics.STOP, 1)
        self._stop_service = self.create_client(Trigger, topics.STOP)
        self._reset = self.create_client(Trigger, topics.RESET)
        self._under_way_at = math.inf

    def _take_command(self, command: JointTrajectory) -> None:
        self.commands.append((time.time(), command))

    def _take_state(self, state: msg.ArmState) -> None:
        self.states.append(state)
        if state.state == "stopped":
            self._stopped_at.append(time.time())

    def _take_table(self, table: msg.TableView) -> None:
        if not table.problem and not self.told_to_stop_at():
            self.tags_left_at = messages.time_of(table.header) - table.pose_age_s

    def _take_joints(self, state: JointState) -> None:
        fastest = np.abs(state.velocity[: len(self._arm.joint_names)]).max()
        self.speeds.append((messages.time_of(state.header), float(fastest)))

    def is_under_way(self) -> bool:
        """Whether the approach has begun. If the arm was stopped before that, this resets it."""
        if not (self.states and self.speeds):
            return False
        if self.states[-1].state == "stopped":
            self._reset.call_async(Trigger.Request())
        elif self.states[-1].phase == "approach" and self.speeds[-1][1] > UNDER_WAY:
            self._under_way_at = min(self._under_way_at, time.time())
        return self._under_way_at < math.inf

    def ask_to_stop(self, by_service: bool) -> None:
        if by_service:
            self._stop_service.call_async(Trigger.Request())
        else:
            self._stop_topic.publish(Empty())

    def told_to_stop_at(self) -> float:
        """When the stop command came, or 0. Only a stop is a trajectory of one point."""
        stops = (at for at, command in self.commands if len(command.points) == 1)
        return next((at for at in stops if at > self._under_way_at), 0.0)

    def said_stopped_at(self) -> float:
        """When the arm's state became "stopped", or 0."""
        return next((at for at in self._stopped_at if at > self._under_way_at), 0.0)

    def came_to_rest_at(self) -> float:
        """When the joints stopped moving, or 0."""
        since = [speed for speed in self.speeds if speed[0] > self._under_way_at]
        last_move = max((at for at, speed in since if speed > AT_REST), default=0.0)
        resting = [at for at, _ in since if at > last_move]
        return resting[0] if len(resting) >= RESTING_STATES else 0.0

    def gaze_left_at(self) -> float:
        """The capture time of the last sample on the object, before gaze was lost or jumped."""
        samples = [(messages.time_of(gaze.header), (gaze.x, gaze.y)) for gaze in self._gaze]
        stare = np.nanmedian([xy for at, xy in samples if -0.5 < at - self._under_way_at < 0], 0)
        stopped_at = self.told_to_stop_at()
        return max(
            at for at, xy in samples if at < stopped_at and math.dist(xy, stare) < SACCADE_PX
        )
