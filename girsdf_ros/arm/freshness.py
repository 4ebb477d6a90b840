"""Detects stale messages. Times are seconds on the receiving node's monotonic clock."""

import math

from girsdf_ros.arm.limits import STALL_S
from girsdf_ros.core.remote_clock import WORST_DRIFT

PROMPT_S = 0.02
"""A message that was delayed by less is on time."""
CLOCK_SET_S = 5.0
"""If every message is late for this long, the sender's clock has been set back."""


class StallGuard:
    """Notices that this process did not run for a while, so that its queues hold old messages."""

    def __init__(self, catch_up_s: float) -> None:
        self._catch_up_s = catch_up_s
        self._ran_at: float | None = None
        self._behind_for_s = 0.0

    def note(self, now: float) -> None:
        """Call with every message and on a timer."""
        elapsed_s = 0.0 if self._ran_at is None else now - self._ran_at
        stalled = abs(elapsed_s) > STALL_S
        self._behind_for_s = self._catch_up_s if stalled else self._behind_for_s - elapsed_s
        self._ran_at = now

    @property
    def catching_up(self) -> bool:
        return self._behind_for_s > 0


class SenderClock:
    """Works out when a message was sent from its stamp, whatever the sender's clock is set to.

    The fastest message so far is assumed to have had no latency, which gives the clocks' offset.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._on_time_at = self._heard_at = self._heard_since = -math.inf

    def sent_at(self, stamp: float | None, now: float) -> float:
        """Without a stamp, the message is taken to be new."""
        if stamp is None:
            return now
        silence_s, self._heard_at = now - self._heard_at, now
        if silence_s > STALL_S:
            self._heard_since = now
        self._offset_s = min(self._offset_s + WORST_DRIFT * silence_s, now - stamp)
        if now - max(self._on_time_at, self._heard_since) > CLOCK_SET_S:
            self._offset_s = now - stamp
        if now - stamp - self._offset_s < PROMPT_S:
            self._on_time_at = now
        return stamp + self._offset_s
