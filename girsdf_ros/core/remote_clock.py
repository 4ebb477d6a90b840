"""Estimates another machine's clock from round trips. Local times are on our steady clock."""

import math

WORST_DRIFT = 5e-4
"""The fastest that NTP slews a clock."""


class RemoteClock:
    """An upper bound on the remote time, so that a frame never seems younger than it is.

    An answer is made after its request was sent, and before it arrives. That bounds the offset
    between the two steady clocks, and the tightest bound so far is kept, however slow the link
    becomes. The clock that stamps frames may be set at any time, so its offset from the remote
    steady clock is taken from the newest answer alone.
    """

    def __init__(self) -> None:
        self._most_ahead_s = math.inf
        self._asked = -math.inf
        self._stamp_less_steady_s = 0.0

    @property
    def known(self) -> bool:
        return math.isfinite(self._asked)

    def hear(self, asked: float, arrived: float, steady: float, stamp: float) -> None:
        """Takes an answer: the other machine's steady and stamp clocks, read at one moment."""
        if not self._asked < asked <= arrived:
            return
        # The old bound can turn out wrong, for example after this machine was suspended.
        disproved = steady - arrived > self._most_ahead_at(arrived)
        old_s = math.inf if disproved else self._most_ahead_at(asked)
        self._most_ahead_s = min(old_s, steady - asked)
        self._asked, self._stamp_less_steady_s = asked, stamp - steady

    def latest(self, moment: float) -> float:
        return moment + self._most_ahead_at(moment) + self._stamp_less_steady_s

    def _most_ahead_at(self, moment: float) -> float:
        return self._most_ahead_s + WORST_DRIFT * (moment - self._asked)
