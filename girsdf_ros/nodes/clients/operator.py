"""Calls one of the arm's services, without needing `ros2 service call`."""

from rclpy.task import Future
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from girsdf_ros.arm.limits import STOP_REPEAT_S
from girsdf_ros.core import topics
from girsdf_ros.nodes.base.node import BaseNode


class Operator(BaseNode):
    """A stop is repeated until it is answered. Nothing else is: a late copy could undo a stop."""

    def __init__(self, service: str) -> None:
        super().__init__("operator")
        self.answer: Trigger.Response | None = None
        self._client = self.create_client(Trigger, service)
        self._asked = False
        # The server hears the topic too, so the arm stops even while the manipulator is stalled.
        self._stops = self.create_publisher(Empty, service, 1) if service == topics.STOP else None
        self.every(STOP_REPEAT_S, self._ask)

    def _ask(self) -> None:
        if self._stops:
            self._stops.publish(Empty())
        if (self._stops or not self._asked) and self._client.service_is_ready():
            self._asked = True
            self._client.call_async(Trigger.Request()).add_done_callback(self._take_answer)

    def _take_answer(self, call: Future) -> None:
        self.answer, self.done = call.result(), True
