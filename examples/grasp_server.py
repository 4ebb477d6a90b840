"""A Grasp server for `--arm external`. Put your planner in `advance`, `halt` and `open_fingers`.

    python examples/grasp_server.py my-lab
girsdf bringup --arm external --graph-id my-lab
"""

import sys
import time
from contextlib import suppress
from typing import Any

import rclpy
from girsdf.action import Grasp
from girsdf.msg import Heartbeat
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from girsdf_ros.api import HeartbeatWatchdog

STEP_S = 0.05


class GraspServer(Node):
    def __init__(self, graph_id: str) -> None:
        super().__init__("my_grasp_server")
        self.graph_id = graph_id
        self.watchdog = HeartbeatWatchdog(graph_id, timeout_s=0.3)
        self.active: Any = None
        self.progress, self.result = 0.0, Future()
        hear: Any = self.hear  # rclpy's types do not know of callbacks with two arguments.
        self.create_subscription(Heartbeat, "grasp/heartbeat", hear, qos_profile_sensor_data)
        self.create_subscription(Empty, "arm/stop", lambda _: self.watchdog.veto("Stopped."), 10)
        self.create_service(Trigger, "arm/release", self.release)
        self.released = self.create_publisher(Empty, "arm/released", 1)
        self.create_timer(STEP_S, self.step)
        self.server = ActionServer(
            self,
            Grasp,
            "grasp",
            self.execute,
            goal_callback=self.screen,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def advance(self, goal: Grasp.Goal) -> float:
        """Sends the next short piece of motion without waiting; returns the share that is done.

        Start each piece from where the arm is measured to be, and end it at rest.
        """
        if not self.progress:
            print("Reaching for the", goal.label, flush=True)
        return self.progress + STEP_S / 3

    def halt(self) -> None:
        """Stops the arm, and leaves the gripper as it is."""
        print("Halting", flush=True)

    def open_fingers(self) -> None:
        print("Opening the fingers", flush=True)

    def hear(self, beat: Heartbeat, info: Any) -> None:
        sent = info["source_timestamp"] / 1e9 or None
        self.watchdog.hear(beat.graph_id, beat.go, beat.reason, time.monotonic(), sent)

    def release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.watchdog.veto("An operator had the fingers opened.")
        self.step()
        self.open_fingers()
        self.released.publish(Empty())
        response.success, response.message = True, "The fingers are opening."
        return response

    def screen(self, goal: Grasp.Goal) -> GoalResponse:
        return GoalResponse.ACCEPT if goal.graph_id == self.graph_id else GoalResponse.REJECT

    async def execute(self, handle: Any) -> Grasp.Result:
        if self.active:
            handle.abort()
            return Grasp.Result(outcome=Grasp.Result.REJECTED, reason="A grasp is under way.")
        self.active, self.progress, self.result = handle, 0.0, Future(executor=self.executor)
        return await self.result

    def step(self) -> None:
        if not (handle := self.active):
            return
        if handle.is_cancel_requested:
            self.halt()
            self.end(handle.canceled, Grasp.Result.CANCELLED)
        elif objection := self.watchdog.objection(time.monotonic()):
            self.halt()
            self.end(handle.abort, Grasp.Result.ABORTED, objection)
        elif self.progress < 1:
            self.progress = self.advance(handle.request)
            handle.publish_feedback(Grasp.Feedback(phase="reach", progress=self.progress))
        else:
            self.end(handle.succeed, Grasp.Result.SUCCEEDED)

    def end(self, set_status: Any, outcome: int, reason: str = "") -> None:
        set_status()
        self.active = None
        self.result.set_result(Grasp.Result(outcome=outcome, reason=reason))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GraspServer(graph_id=sys.argv[1]))
