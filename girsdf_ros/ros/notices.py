"""Warnings about faults that recur with every message, given once and not in a flood."""

import time
from collections.abc import Callable

QUIET_S = 30.0
"""A fault that has been away for this long is news again."""


class Notices:
    def __init__(self, warn: Callable[[str], object]) -> None:
        self._warn = warn
        self._since: dict[str, float] = {}
        self._known_until: dict[str, float] = {}

    def report(self, fault: str, text: str, patience_s: float = 0.0) -> None:
        """Warns once `fault` has lasted for `patience_s` without being cleared."""
        now = time.monotonic()
        if now - self._since.setdefault(fault, now) >= patience_s:
            if now > self._known_until.get(fault, 0.0):
                self._warn(text)
            self._known_until[fault] = now + QUIET_S

    def clear(self, fault: str) -> None:
        self._since.pop(fault, None)
