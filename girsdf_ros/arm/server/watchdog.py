"""Whether the manipulator node still wants the arm to move. Any Grasp server can use this."""

import math

from girsdf_ros.arm.freshness import SenderClock


class HeartbeatWatchdog:
    """Times are seconds on the server's own monotonic clock.

    Ask for the `objection` after every heartbeat and on a timer, and end the goal at the first.
    """

    def __init__(self, graph_id: str, timeout_s: float) -> None:
        self._graph_id = graph_id
        self._timeout_s = timeout_s
        self._clock = SenderClock()
        self._heard_at = -math.inf
        self._refusal = self._veto = ""

    def hear(
        self, graph_id: str, go: bool, reason: str, now: float, stamp: float | None = None
    ) -> bool:
        """Returns whether this is the graph's newest heartbeat. `stamp` is when it was sent, in
        seconds on any clock; with it, a delayed or repeated heartbeat does not count as new."""
        if graph_id != self._graph_id:
            return False
        sent_at = self._clock.sent_at(stamp, now)
        is_newest = sent_at >= self._heard_at
        self._heard_at = max(self._heard_at, sent_at)
        if not go:
            self._refusal = f"The manipulator says stop: {reason or 'no reason given'}"
        if is_newest and go:
            self._refusal = ""
        elif is_newest:
            self._veto = ""
        return is_newest

    def veto(self, reason: str) -> None:
        """Records a stop from elsewhere, such as arm/stop, until a heartbeat says stop too."""
        self._veto = reason

    def objection(self, now: float) -> str:
        """Why the arm must not move; empty if it may."""
        if now - self._heard_at > self._timeout_s:
            return f"No heartbeat has come from the manipulator for {self._timeout_s:g} s."
        return self._veto or self._refusal
