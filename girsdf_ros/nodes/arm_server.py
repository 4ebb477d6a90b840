"""arm_server: serves Grasp on an arm's joint trajectory controllers.

Serves      grasp (Grasp), to the graph with this graph_id alone, and arm/release (Trigger)
Subscribes  grasp/heartbeat (Heartbeat), arm/stop (Empty), and the arm's joint states (JointState)
Publishes   the arm's and the gripper's trajectories (JointTrajectory), only for a goal, its stop
            or a release; and arm/released (Empty) after a release
"""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from girsdf import msg
from girsdf.action import Grasp
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from girsdf_ros.arm.limits import FRESH_TO_STOP_S
from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.arm.records import Outcome, command_id
from girsdf_ros.arm.server.description import SIM, read_arm
from girsdf_ros.arm.server.stage import TICK_S, GraspServer, Result
from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.base.grasp_messages import goal_from, heartbeat_from
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.nodes.parts.stop_topic import on_stop

FEEDBACK_PERIOD_S = 0.2


class _Server(ActionServer):
    """Runs a goal without a waiting callback, on which some executors would busy-wait."""

    def notify_execute(self, goal_handle: Any, execute_callback: Any) -> None:
        if execute_callback:
            super().notify_execute(goal_handle, execute_callback)


class ArmServerNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("arm_server")
        settings = self.settings.arm_server
        self._arm = arm = read_arm(settings.description)
        self._graph_id = command_id(settings.graph_id, arm.simulated)
        if not arm.simulated and not settings.graph_id:
            raise UserError("A real arm needs arm_server.graph_id; give the manipulator's.")
        for topic in map(self.resolve_topic_name, arm.topics.values()):
            if arm.simulated and f"/{SIM}/" not in topic:
                raise UserError(f"The simulated arm stays under sim/; do not remap it to {topic}.")

        # Depth 1, so that a command that was held up is never sent after a newer one.
        self._outputs = {
            key: self.create_publisher(JointTrajectory, arm.topics[key], 1)
            for key in ("trajectory", "gripper")
        }
        self._stage = GraspServer(arm, replace(settings, graph_id=self._graph_id), self._send)
        self._active: Any = None
        self._last_feedback = ("", -math.inf)
        self._called_at = time.monotonic()
        self.listen(msg.Heartbeat, topics.HEARTBEAT, self._hear_heartbeat, depth=10, stamped=True)
        self.listen(JointState, arm.topics["joint_states"], self._hear_joints, 5, stamped=True)
        on_stop(self, lambda cause: self._stage.hear_stop(f"Stopped: {cause}.", self._now()))
        self._released = self.create_publisher(Empty, topics.RELEASED, 1)
        self.create_service(Trigger, topics.RELEASE, self._release)
        self.every(TICK_S, self._tick)
        self._server = _Server(
            self,
            Grasp,
            topics.GRASP,
            lambda _: Grasp.Result(),
            goal_callback=self._screen,
            handle_accepted_callback=self._start,
            cancel_callback=self._cancel,
        )

    def destroy_node(self) -> None:
        moving = self._stage.busy
        self._stage.close(self._now())
        if moving:
            self._active.abort()
            self._outputs["trajectory"].wait_for_all_acked(Duration(seconds=0.2))
        super().destroy_node()

    def _now(self) -> float:
        """The time for a call to the stage. It is kept, so that `_send` can tell a stall."""
        self._called_at = time.monotonic()
        return self._called_at

    def _hear_heartbeat(self, message: msg.Heartbeat, stamp: float | None) -> None:
        self._stage.hear_heartbeat(message.graph_id, heartbeat_from(message), self._now(), stamp)

    def _hear_joints(self, message: JointState, stamp: float | None) -> None:
        self._stage.hear_joints(message.name, message.position, self._now(), stamp)

    def _release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        refusal = self._stage.release(self._now()) or self._no_listener(self._outputs["gripper"])
        if not refusal:
            self._released.publish(Empty())
        response.success, response.message = not refusal, refusal or "The fingers are opening."
        return response

    def _screen(self, goal: Grasp.Goal) -> GoalResponse:
        return GoalResponse.ACCEPT if goal.graph_id == self._graph_id else GoalResponse.REJECT

    def _start(self, handle: Any) -> None:
        def done(result: Result) -> None:
            self._server.notify_execute(handle, partial(self._report, result))

        handle.execute()
        if refusal := self._malformed(handle.request) or self._miswired():
            done(Result(Outcome.REJECTED, refusal))
        elif self._stage.start(goal_from(handle.request), self._now(), done):
            self._active = handle

    def _malformed(self, goal: Grasp.Goal) -> str:
        frame, base = goal.pose.header.frame_id, self._arm.base_frame
        if frame != base:
            return f"The goal is in the frame {frame!r}, and the arm's base_frame is {base!r}."
        for pose in (goal.pose.pose, *(obstacle.pose for obstacle in goal.obstacles)):
            turn = pose.orientation
            if not math.hypot(turn.x, turn.y) < 0.05 * math.hypot(turn.z, turn.w):
                return "An object's orientation is not a turn about z."
        return ""

    def _miswired(self) -> str:
        for output in self._outputs.values():
            topic = output.topic_name
            if refusal := self._no_listener(output):
                return refusal
            names = [info.node_name for info in self.get_publishers_info_by_topic(topic)]
            if names.count(self.get_name()) > 1:
                return f"Another arm_server is on {topic}; end it, or wait 20 s if it was killed."
        return ""

    @staticmethod
    def _no_listener(output: Any) -> str:
        if output.get_subscription_count():
            return ""
        topic = output.topic_name
        return f"No controller listens on {topic}; start it, or correct the arm's topics."

    def _cancel(self, handle: Any) -> CancelResponse:
        if self._stage.busy and handle is self._active:
            self._stage.stop(Outcome.CANCELLED, "The goal was cancelled.", self._now())
        return CancelResponse.ACCEPT

    def _report(self, result: Result, handle: Any) -> Grasp.Result:
        if result.outcome is Outcome.SUCCEEDED:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        self.measure("last result", f"{result.outcome.name.lower()}: {result.reason}")
        return Grasp.Result(outcome=int(result.outcome), reason=result.reason)

    def _tick(self) -> None:
        now = self._now()
        self._stage.tick(now)
        if not self._stage.busy:
            return
        phase, progress = self._stage.feedback(now)
        if phase != self._last_feedback[0] or now - self._last_feedback[1] > FEEDBACK_PERIOD_S:
            self._last_feedback = phase, now
            self._active.publish_feedback(Grasp.Feedback(phase=phase, progress=progress))

    def _send(self, key: str, trajectory: Trajectory) -> None:
        message = trajectory_message(trajectory)
        # If the process stalled while it computed this, the arm has moved on: drop it.
        if key == "gripper" or time.monotonic() - self._called_at < FRESH_TO_STOP_S:
            self._outputs[key].publish(message)


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """Its stamp stays zero, which means "now" on the controller's clock, whatever ours says."""
    rows = zip(trajectory.times, trajectory.positions, trajectory.velocities, strict=True)
    points = [
        JointTrajectoryPoint(
            positions=positions.tolist(),
            velocities=velocities.tolist(),
            time_from_start=Duration(seconds=float(seconds)).to_msg(),
        )
        for seconds, positions, velocities in rows
    ]
    return JointTrajectory(joint_names=list(trajectory.joints), points=points)
