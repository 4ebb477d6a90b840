"""Child processes that are suspended, resumed and ended together with their parent.

They stay in its process group, so whatever suspends the shell's job suspends them too. Otherwise
the shell would print "Stopped" while the arm kept moving.
"""

import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Self

from girsdf_ros.core.processes.interruption import TERMINAL_SIGNALS, end_with_parent

GRACE_S = 5.0
"""How long a child has to clean up before it is killed."""


class Children(dict[str, subprocess.Popen[bytes]]):
    """Processes by name. Start them inside `with`, which ends them all on exit."""

    def __init__(self, grace_s: float = GRACE_S) -> None:
        self._grace_s = grace_s

    def __enter__(self) -> Self:
        self._outer_handler = signal.signal(signal.SIGTSTP, self._suspend)
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGTSTP, self._outer_handler)
        self._send(signal.SIGTERM)
        # A suspended child could not clean up.
        self._send(signal.SIGCONT)
        deadline = monotonic() + self._grace_s
        for child in self.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0.0, deadline - monotonic()))
            child.kill()
            child.wait()

    def start(self, name: str, module: str, arguments: Sequence[str], **options: Any) -> None:
        """Runs `python -m module`. The child also ends when the thread that calls this does."""
        # With -P, a file in the user's folder cannot shadow one of our imports.
        command = [sys.executable, "-P", "-m", module, *arguments]
        self[name] = subprocess.Popen(command, preexec_fn=_follow_parent, **options)

    def _suspend(self, number: int, _: object) -> None:
        """Passes on a SIGTSTP that was sent to this process alone."""
        signal.signal(number, self._outer_handler)
        try:
            self._send(number)
            signal.raise_signal(number)
        finally:
            signal.signal(number, self._suspend)
            self._send(signal.SIGCONT)

    def _send(self, number: int) -> None:
        for child in self.values():
            child.send_signal(number)


def _follow_parent() -> None:
    end_with_parent()
    # An early Ctrl-C would print a traceback, so it is held until the child is `interruptible`.
    signal.pthread_sigmask(signal.SIG_BLOCK, TERMINAL_SIGNALS)
