"""Connects the manipulator's rules to the operator and to the Grasp server."""

import math
import os
import time
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PoseStamped
from girsdf import msg
from girsdf.action import Grasp
from rclpy.action.client import ActionClient
from std_msgs.msg import Empty, Header
from std_srvs.srv import Trigger

from girsdf_ros.arm.limits import HEARTBEAT_PERIOD_S
from girsdf_ros.arm.manipulator.stage import STALLED, Manipulator, State
from girsdf_ros.arm.records import GraspGoal, Outcome, TableView, command_id
from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.core.records import Intention
from girsdf_ros.nodes.base import grasp_messages, messages
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.nodes.parts.grasp_call import GraspCall
from girsdf_ros.nodes.parts.source_clock import SourceClock
from girsdf_ros.nodes.parts.stop_topic import on_stop

BEATS_BEFORE_GOAL = 3
"""The heartbeat says go only during a grasp, so that a delayed goal moves nothing. This many go
out before the goal, so that the server has heard one when the goal arrives."""


class ArmControl:
    def __init__(self, node: GraphNode, publish_state: Callable[[msg.ArmState], None]) -> None:
        self._node, self._publish_state = node, publish_state
        self._graph_id = node.settings.manipulator.graph_id
        if not self._graph_id:
            raise UserError("An arm needs manipulator.graph_id, the same as eye_tracker's; set it.")
        self._command_id = command_id(self._graph_id, node.settings.manipulator.arm == "sim")
        self._stage = Manipulator(node.settings.manipulator, self._why_blocked)
        if os.environ.get(RESTARTED):
            self._stage.stop("the manipulator node was restarted")
        self.state = msg.ArmState()
        self._header = Header()
        self._goal: GraspGoal | None = None
        self._call: GraspCall | None = None
        self._beats = 0

        self._source_clock = SourceClock(node)
        self._client = ActionClient(node, Grasp, topics.GRASP)
        self._heartbeats = node.create_publisher(msg.Heartbeat, topics.HEARTBEAT, 1)
        self._poses = node.create_publisher(PoseStamped, topics.TARGET_POSE, 1)
        node.listen(msg.Intention, topics.INTENTION, self._take_intention, depth=10)
        node.listen(msg.TableView, topics.TABLE, self._take_table, depth=10)
        on_stop(node, self._take_stop)
        node.create_subscription(Empty, topics.RELEASED, self._take_release, 1)
        services = {topics.ENABLE: self._enable, topics.STOP: self._stop, topics.RESET: self._reset}
        for name, act in services.items():
            node.create_service(Trigger, name, partial(self._serve, act))
        node.every(HEARTBEAT_PERIOD_S, self._tick)

    def _take_intention(self, message: msg.Intention) -> None:
        # With use_sim_time the messages come from a bag, even those recorded as live.
        message.live &= not self._source_clock.simulated
        self._take(messages.intention_from(message))

    def _take_table(self, message: msg.TableView) -> None:
        if message.graph_id == self._graph_id:
            self._header = message.header
            self._take(grasp_messages.table_from(message))

    def _take(self, message: Intention | TableView) -> None:
        clock = self._source_clock
        age_s = math.inf if clock.awaited() else clock.now() - message.time
        self._stage.take(time.monotonic(), message, age_s)
        self._follow_stage()

    def _take_stop(self, cause: str) -> None:
        self._stage.stop(cause)
        self._follow_stage()

    def _take_release(self, _: Empty) -> None:
        self._stage.released()
        self._follow_stage()

    def _serve(
        self, act: Callable[[], str], _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        self._stage.tick(time.monotonic())
        refusal = act()
        self._follow_stage()
        response.success = not refusal
        response.message = refusal or f"The arm is {self._stage.state}."
        return response

    def _stop(self) -> str:
        self._stage.stop("an operator asked")
        return ""

    def _enable(self) -> str:
        if refusal := self._refusal():
            return f"Not enabled: {refusal}."
        return "" if self._stage.enable() else f"{self._stage.reason} Reset that first."

    def _reset(self) -> str:
        if refusal := self._refusal():
            return f"Not reset: {refusal}."
        self._stage.reset()
        return ""

    def _refusal(self) -> str:
        """Why an operator's request may not be meant for this arm as it is now."""
        return f"{STALLED}; ask again" if self._stage.catching_up else self._other_graph()

    def _other_graph(self) -> str:
        """Two graphs with the same names hear each other's operators, and share an arm's topics."""
        ours = topics.INTENTION, topics.TABLE, topics.HEARTBEAT
        for topic in map(self._node.resolve_topic_name, ours):
            if self._node.count_publishers(topic) > 1:
                return (
                    f"another graph publishes {topic} too; give each its own --namespace or "
                    "ROS_DOMAIN_ID. A node that was killed counts for up to 20 s"
                )
        return ""

    def _why_blocked(self) -> str:
        if not self._client.server_is_ready():
            return f"nothing serves the action {self._node.resolve_topic_name(topics.GRASP)}"
        return self._other_graph()

    def _tick(self) -> None:
        if self._goal and self._call:
            self._stage.progressed(time.monotonic(), self._goal, self._call.progress)
        self._stage.tick(time.monotonic())
        # The bundled server gives feedback all the time; a lab's own need not.
        bundled = self._node.settings.manipulator.arm != "external"
        if self._goal and self._call and self._call.is_silent(feedback_expected=bundled):
            self._stage.ended(self._goal, Outcome.TIMED_OUT, "the server fell silent")
        self._follow_stage()
        self._beat()
        if self._goal and self._beats >= BEATS_BEFORE_GOAL and not self._call:
            request = grasp_messages.goal_message(self._goal, self._header, self._command_id)
            self._poses.publish(request.pose)
            self._call = GraspCall(self._client, request, partial(self._ended, self._goal))

    def _beat(self) -> None:
        beat = grasp_messages.heartbeat_message(self._stage.heartbeat, self._command_id)
        self._heartbeats.publish(beat)
        self._beats += 1

    def _ended(self, goal: GraspGoal, outcome: Outcome, reason: str) -> None:
        self._stage.ended(goal, outcome, reason)
        self._follow_stage()

    def _follow_stage(self) -> None:
        stage = self._stage
        if stage.goal is not self._goal:
            self._goal, self._beats = stage.goal, 0
            self._beat()
            if self._call:
                self._call.cancel()
            self._call = None
        label, before = stage.target.label if stage.target else "", self.state
        phase = self._call.phase if self._call else ""
        state = msg.ArmState(state=stage.state.value, label=label, phase=phase, reason=stage.reason)
        if state != before:
            self.state = state
            self._publish_state(state)
            self._node.measure("arm", state.state)
            if stage.reason != before.reason and stage.state is State.STOPPED:
                self._node.get_logger().warning(f"{stage.reason} To go on: girsdf arm reset.")
            elif stage.reason != before.reason:
                self._node.get_logger().info(stage.reason)
