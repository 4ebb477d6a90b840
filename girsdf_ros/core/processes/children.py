"""Child processes that share their launcher's fate.

They stay in its process group, so whatever suspends the shell's job suspends them too. Otherwise
the shell would print "Stopped" while the arm went on.
"""

import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from time import monotonic

from girsdf_ros.core.processes.interruption import TERMINAL_SIGNALS, end_with_parent

Children = Mapping[str, subprocess.Popen[bytes]]


def follow_parent() -> None:
    """For `preexec_fn`. The child ends even if its parent is killed, and a Ctrl-C that comes before
    it is `interruptible` waits for that, rather than leaving a traceback."""
    end_with_parent()
    signal.pthread_sigmask(signal.SIG_BLOCK, TERMINAL_SIGNALS)


@contextmanager
def suspended_together(children: Children) -> Iterator[None]:
    """For a SIGTSTP that is sent to this process alone. `children` may change meanwhile."""

    def suspend(number: int, _: object) -> None:
        signal.signal(number, outer)
        try:
            _send(children, number)
            signal.raise_signal(number)
        finally:
            signal.signal(number, suspend)
            _send(children, signal.SIGCONT)

    outer = signal.getsignal(signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, suspend)
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, outer)


def end_all(children: Children, grace_s: float) -> None:
    _send(children, signal.SIGTERM)
    # One that is suspended could not clean up.
    _send(children, signal.SIGCONT)
    deadline = monotonic() + grace_s
    for child in children.values():
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0.0, deadline - monotonic()))
        child.kill()
        child.wait()


def _send(children: Children, number: int) -> None:
    for child in children.values():
        child.send_signal(number)
