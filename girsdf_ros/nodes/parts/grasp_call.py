"""Sends one goal to the Grasp server, and follows it to its result without blocking."""

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from girsdf.action import Grasp
from rclpy.action.client import ActionClient

from girsdf_ros.arm.limits import ANSWER_S, FEEDBACK_S
from girsdf_ros.arm.records import Outcome


class GraspCall:
    def __init__(
        self, client: ActionClient, goal: Grasp.Goal, ended: Callable[[Outcome, str], None]
    ) -> None:
        self.phase, self.progress = "", 0.0
        self._ended = ended
        self._handle: Any = None
        self._wanted = True
        self._heard_at = time.monotonic()
        client.send_goal_async(goal, self._take_feedback).add_done_callback(self._take_answer)

    def is_silent(self, feedback_expected: bool) -> bool:
        silence_s = time.monotonic() - self._heard_at
        if self._handle is None:
            return silence_s > ANSWER_S
        return feedback_expected and silence_s > FEEDBACK_S

    def cancel(self) -> None:
        if self._wanted and self._handle:
            self._handle.cancel_goal_async()
        self._wanted = False

    def _take_answer(self, answer: Any) -> None:
        handle = answer.result()
        if not handle.accepted:
            self._ended(Outcome.REJECTED, "the server refused the goal; do the graph ids match?")
            return
        self._handle, self._heard_at = handle, time.monotonic()
        handle.get_result_async().add_done_callback(self._take_result)
        if not self._wanted:
            handle.cancel_goal_async()

    def _take_feedback(self, message: Any) -> None:
        self.phase, self.progress = message.feedback.phase, message.feedback.progress
        self._heard_at = time.monotonic()

    def _take_result(self, answer: Any) -> None:
        self._wanted = False
        status, result = answer.result().status, answer.result().result
        outcome = Outcome(result.outcome) if result.outcome in list(Outcome) else Outcome.ABORTED
        if outcome is Outcome.SUCCEEDED and status != GoalStatus.STATUS_SUCCEEDED:
            outcome = Outcome.ABORTED
        self._ended(outcome, result.reason)
