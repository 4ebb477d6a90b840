"""Calls one of the manipulator's services, where there is no `ros2 service call`."""

from rclpy.task import Future
from std_srvs.srv import Trigger

from girsdf_ros.ros.base_node import BaseNode


class Operator(BaseNode):
    def __init__(self, service: str) -> None:
        super().__init__("operator")
        self.answer: Trigger.Response | None = None
        self._client = self.create_client(Trigger, service)
        self._asked = False
        self.every(0.02, self._ask)

    def _ask(self) -> None:
        if not self._asked and self._client.service_is_ready():
            self._asked = True
            self._client.call_async(Trigger.Request()).add_done_callback(self._take_answer)

    def _take_answer(self, call: Future) -> None:
        self.answer, self.done = call.result(), True
