"""Turns every signal that ends a process into one `KeyboardInterrupt`."""

import ctypes
import itertools
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

TERMINAL_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
"""Ctrl-C, Ctrl-\\ and closing the window, which reach every process of the job."""
SIGNALS = tuple(
    number
    for number in (*TERMINAL_SIGNALS, signal.SIGTERM)
    # This is how `nohup` asks a command to outlive its terminal.
    if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
)
PR_SET_PDEATHSIG = 1
RESTARTED = "GIRSDF_RESTARTED"
"""Set in the environment of a node that takes the place of one that died."""
END_WITH_PARENT = "GIRSDF_END_WITH_PARENT"
"""Set in a node's environment by a launcher that cannot call `end_with_parent` for it."""
CRASHED = os.EX_SOFTWARE
"""The exit status after an unexpected exception. Python's own, 1, is for a user's mistake."""

signalled = threading.Event()


def stop_if_signalled() -> None:
    """For long loops: a library can swallow the exception that a signal raises inside it."""
    if signalled.is_set():
        raise KeyboardInterrupt


def end_with_parent() -> None:
    """Has Linux send this process SIGTERM when its parent ends, even by SIGKILL."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def end_with_output() -> None:
    """Ends the process when its stdout or stderr is closed. A closed pipe or ssh connection sends
    no signal, so a command that prints nothing for hours would not notice."""
    main = threading.get_ident()

    def watch() -> None:
        if _silence_dead_outputs(timeout_ms=None):
            signal.pthread_kill(main, signal.SIGTERM)

    threading.Thread(target=watch, name="output", daemon=True).start()


def _silence_dead_outputs(timeout_ms: int | None) -> bool:
    """Redirects closed outputs to /dev/null, so printing cannot break clean-up. True if any."""
    outputs = select.poll()
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        outputs.register(stream, select.POLLERR | select.POLLHUP)
    dead = outputs.poll(timeout_ms)
    for descriptor, _ in dead:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    return bool(dead)


@contextmanager
def interruptible() -> Iterator[None]:
    """Wraps a whole process's work. The first signal raises `KeyboardInterrupt`; later ones are
    ignored, since `ros2 launch` repeats the terminal's and that must not cut the clean-up short."""

    earlier = itertools.count()

    def interrupt(*_: object) -> None:
        # SIG_IGN would not do: Python prints a traceback for a signal that is already pending.
        if next(earlier):
            return
        signalled.set()
        _silence_dead_outputs(timeout_ms=0)
        raise KeyboardInterrupt

    def crash(*error: Any) -> None:
        sys.__excepthook__(*error)
        sys.exit(CRASHED)

    for number in SIGNALS:
        signal.signal(number, interrupt)
    try:
        # A launcher blocks these while its child starts up.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        yield
    except Exception as error:
        # Interrupted while loading, a compiled module raises some other error instead.
        if signalled.is_set():
            raise KeyboardInterrupt from error
        sys.excepthook = crash
        raise
    finally:
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN)
