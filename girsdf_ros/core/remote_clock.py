"""Another machine's clock, known from round trips. Moments are on our own steady clock."""

import math

WORST_DRIFT = 5e-4
"""The fastest that NTP slews a clock."""


class RemoteClock:
    """Gives the latest time that it can be there, so that a frame never seems younger than it is.

    An answer was given after its question was asked and before it arrived. That bounds the
    difference between the two steady clocks, and the tightest bounds so far hold, however slow the
    link becomes. The clock that stamps frames may be set at any time, so its distance from the
    steady one is taken from the newest answer alone.
    """

    def __init__(self) -> None:
        self._most_ahead_s = math.inf
        self._asked = -math.inf
        self._stamp_less_steady_s = 0.0

    @property
    def known(self) -> bool:
        return math.isfinite(self._asked)

    def hear(self, asked: float, arrived: float, steady: float, stamp: float) -> None:
        """Takes an answer: the other machine's two clocks, as they stood at one moment."""
        if not self._asked < asked <= arrived:
            return
        # The old bound is disproved if, for one, this machine has been asleep.
        disproved = steady - arrived > self._most_ahead_at(arrived)
        old_s = math.inf if disproved else self._most_ahead_at(asked)
        self._most_ahead_s = min(old_s, steady - asked)
        self._asked, self._stamp_less_steady_s = asked, stamp - steady

    def latest(self, moment: float) -> float:
        return moment + self._most_ahead_at(moment) + self._stamp_less_steady_s

    def _most_ahead_at(self, moment: float) -> float:
        return self._most_ahead_s + WORST_DRIFT * (moment - self._asked)
