"""Tells the user what went wrong and what came right: once, however often it is noticed."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

QUIET_S = 30.0
"""A problem that nobody has noticed for this long is over, and news if it comes back."""
FIRST_CALM_S = 0.5
LONGEST_CALM_S = 60.0
PROBLEMS = "problems"
"""The name under which a source gives `Sink.measure` its standing problems."""


@dataclass
class _Trouble:
    since: float = math.inf
    last_seen: float = -math.inf
    standing: str = ""
    said: set[str] = field(default_factory=set)
    calm_s: float = FIRST_CALM_S
    """How long it must stay away to be called over; doubles while it keeps coming back."""


class Notices:
    """Each `subject` is well or not on its own. Safe to call from any thread, and often."""

    def __init__(self, say: Callable[[str, bool], None]) -> None:
        """`say` is given a message, and whether it is good news."""
        self._say = say
        self._troubles: dict[str, _Trouble] = {}
        self._lock = threading.Lock()

    def problem(self, subject: str, message: str, patience_s: float = 0.0) -> None:
        """Says so once the subject has been unwell for `patience_s`."""
        with self._lock:
            now = monotonic()
            trouble = self._troubles.setdefault(subject, _Trouble())
            trouble.since = min(trouble.since, now)
            if now - trouble.since < patience_s:
                return
            away_s = now - trouble.last_seen
            if away_s > QUIET_S:
                trouble.said.clear()
            if not trouble.said:
                doubled = min(2 * trouble.calm_s, LONGEST_CALM_S)
                trouble.calm_s = doubled if away_s < LONGEST_CALM_S else FIRST_CALM_S
            trouble.last_seen, trouble.standing = now, message
            # The same words with other numbers are no news.
            if (words := "".join(filter(str.isalpha, message))) not in trouble.said:
                trouble.said.add(words)
                self._say(message, False)

    def well(self, subject: str, message: str = "") -> None:
        """Without a message nobody hears of the end, so a problem that soon returns is no news."""
        with self._lock:
            if not (trouble := self._troubles.get(subject)):
                return
            trouble.since, trouble.standing = math.inf, ""
            if message and trouble.said and monotonic() - trouble.last_seen > trouble.calm_s:
                trouble.said.clear()
                self._say(message, True)

    def forget(self) -> None:
        with self._lock:
            self._troubles.clear()

    def standing(self) -> list[str]:
        """The problems that are not over."""
        with self._lock:
            recent = (t for t in self._troubles.values() if monotonic() - t.last_seen <= QUIET_S)
            return [trouble.standing for trouble in recent if trouble.standing]
