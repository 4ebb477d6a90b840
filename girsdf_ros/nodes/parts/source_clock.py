"""The clock that stamps frames, for a node that may be on another machine than the eye_tracker.

Questions and answers go on best-effort topics: a service would resend them after a cut link.
"""

import secrets
import time

from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float64MultiArray

from girsdf_ros.core.remote_clock import RemoteClock
from girsdf_ros.nodes.base.node import BaseNode

QUESTION, ANSWER = "time/question", "time/answer"
PERIOD_S = 0.25
QOS = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)


def tell_time(node: BaseNode) -> None:
    """Has the node that stamps frames answer each question, adding its steady and ROS clocks."""
    answers = node.create_publisher(Float64MultiArray, ANSWER, QOS)

    def answer(question: Float64MultiArray) -> None:
        question.data.extend((time.monotonic(), node.now()))
        answers.publish(question)

    node.create_subscription(Float64MultiArray, QUESTION, answer, QOS)


class SourceClock:
    """Falls back to the node's own clock on simulated time, or if there is no eye_tracker."""

    def __init__(self, node: BaseNode) -> None:
        self.simulated = bool(node.get_parameter("use_sim_time").value)
        self._node, self._remote = node, RemoteClock()
        # Marks our questions, since other askers may be on machines with other steady clocks.
        self._token = float(secrets.randbits(48))
        if not self.simulated:
            self._questions = node.create_publisher(Float64MultiArray, QUESTION, QOS)
            self._answers = node.create_subscription(Float64MultiArray, ANSWER, self._hear, QOS)
            node.every(PERIOD_S, self._ask)

    def now(self) -> float:
        return self._remote.latest(time.monotonic()) if self._remote.known else self._node.now()

    def awaited(self) -> bool:
        """Whether there is an eye_tracker that has yet to answer, so that `now` is a guess."""
        return not (self.simulated or self._remote.known) and bool(
            self._answers.get_publisher_count()
        )

    def _ask(self) -> None:
        self._questions.publish(Float64MultiArray(data=[self._token, time.monotonic()]))

    def _hear(self, answer: Float64MultiArray) -> None:
        if len(answer.data) == 4 and answer.data[0] == self._token:
            _, asked, steady, stamp = answer.data
            self._remote.hear(asked, time.monotonic(), steady, stamp)
            self._node.measure("source_clock_ahead_s", f"{self.now() - self._node.now():.3f}")
