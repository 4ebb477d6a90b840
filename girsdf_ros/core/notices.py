"""Reports each problem, and its recovery, to the user once, however often it is noticed."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

QUIET_S = 30.0
"""A problem that is not noticed for this long is over, and is reported again if it returns."""
FIRST_CALM_S = 0.5
LONGEST_CALM_S = 60.0
PROBLEMS = "problems"
"""The name under which a source gives `Sink.measure` its current problems."""


@dataclass
class _Problem:
    since: float = math.inf
    last_seen: float = -math.inf
    standing: str = ""
    said: set[str] = field(default_factory=set)
    calm_s: float = FIRST_CALM_S
    """How long it must be absent before recovery is reported. Doubles while it keeps returning."""


class Notices:
    """Tracks each `subject` separately. Safe to call from any thread, and at a high rate."""

    def __init__(self, say: Callable[[str, bool], None]) -> None:
        """`say` is given a message, and whether it is good news."""
        self._say = say
        self._problems: dict[str, _Problem] = {}
        self._lock = threading.Lock()

    def problem(self, subject: str, message: str, patience_s: float = 0.0) -> None:
        """Reports the problem once it has lasted for `patience_s`."""
        with self._lock:
            now = monotonic()
            state = self._problems.setdefault(subject, _Problem())
            state.since = min(state.since, now)
            if now - state.since < patience_s:
                return
            away_s = now - state.last_seen
            if away_s > QUIET_S:
                state.said.clear()
            if not state.said:
                doubled = min(2 * state.calm_s, LONGEST_CALM_S)
                state.calm_s = doubled if away_s < LONGEST_CALM_S else FIRST_CALM_S
            state.last_seen, state.standing = now, message
            # A message that differs only in its numbers is not repeated.
            if (words := "".join(filter(str.isalpha, message))) not in state.said:
                state.said.add(words)
                self._say(message, False)

    def well(self, subject: str, message: str = "") -> None:
        """Ends the problem. Without a message, it is not reported again if it soon returns."""
        with self._lock:
            if not (state := self._problems.get(subject)):
                return
            state.since, state.standing = math.inf, ""
            if message and state.said and monotonic() - state.last_seen > state.calm_s:
                state.said.clear()
                self._say(message, True)

    def forget(self) -> None:
        with self._lock:
            self._problems.clear()

    def standing(self) -> list[str]:
        """The problems that are not over."""
        with self._lock:
            recent = (t for t in self._problems.values() if monotonic() - t.last_seen <= QUIET_S)
            return [state.standing for state in recent if state.standing]
