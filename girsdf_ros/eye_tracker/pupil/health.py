"""Tells the user what went wrong and what came right, without flooding them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

FIRST_CALM_S = 0.5
LONGEST_CALM_S = 60.0


@dataclass
class _Trouble:
    said: set[str] = field(default_factory=set)
    last_seen: float = 0.0
    calm_s: float = FIRST_CALM_S
    """How long it must stay away to be called over; doubles while it keeps coming back."""


class Health:
    """Each `subject` is well or not on its own. Safe to call from any thread, and often."""

    def __init__(self, say: Callable[[str, bool], None]) -> None:
        self._say = say
        self._troubles: dict[str, _Trouble] = {}
        self._lock = threading.Lock()

    def problem(self, subject: str, message: str) -> None:
        with self._lock:
            now = monotonic()
            trouble = self._troubles.setdefault(subject, _Trouble())
            if not trouble.said:
                recurring = trouble.last_seen and now - trouble.last_seen < LONGEST_CALM_S
                doubled = min(2 * trouble.calm_s, LONGEST_CALM_S)
                trouble.calm_s = doubled if recurring else FIRST_CALM_S
            trouble.last_seen = now
            if message not in trouble.said:
                trouble.said.add(message)
                self._say(message, False)

    def well(self, subject: str, message: str) -> None:
        with self._lock:
            trouble = self._troubles.get(subject)
            if trouble and trouble.said and monotonic() - trouble.last_seen > trouble.calm_s:
                trouble.said.clear()
                self._say(message, True)
