"""Whether the manipulator node still wants the arm to move. Any Grasp server can use this."""

import math


class HeartbeatWatchdog:
    """Times are seconds on the server's own monotonic clock.

    Ask for the `objection` after every heartbeat and on a timer, and end the goal at the first.
    """

    def __init__(self, graph_id: str, timeout_s: float) -> None:
        self._graph_id = graph_id
        self._timeout_s = timeout_s
        self._heard_at = -math.inf
        self._refusal = ""

    def hear(self, graph_id: str, go: bool, reason: str, now: float) -> None:
        if graph_id == self._graph_id:
            self._heard_at = now
            self._refusal = (
                "" if go else f"The manipulator says stop: {reason or 'no reason given'}"
            )

    def objection(self, now: float) -> str:
        """Why the arm must not move; empty if it may."""
        if now - self._heard_at > self._timeout_s:
            return f"No heartbeat has come from the manipulator for {self._timeout_s:g} s."
        return self._refusal
