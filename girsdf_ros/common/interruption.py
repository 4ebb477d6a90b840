"""One way to stop, whatever the signal."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)
PR_SET_PDEATHSIG = 1
RESTARTED = "GIRSDF_RESTARTED"
"""Set in the environment of a node that takes the place of one that died."""
END_WITH_PARENT = "GIRSDF_END_WITH_PARENT"
"""Set in a node's environment by a launcher that cannot call `end_with_parent` for it."""
CRASHED = os.EX_SOFTWARE
"""The status after an unexpected exception, which Python would give a user's mistake's, 1."""

signalled = threading.Event()


def stop_if_signalled() -> None:
    """For long loops: a library can swallow the exception that a signal raises inside it."""
    if signalled.is_set():
        raise KeyboardInterrupt


def end_with_parent() -> None:
    """Has Linux send this process SIGTERM when its parent ends, even by SIGKILL."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


@contextmanager
def interruptible() -> Iterator[None]:
    """Wraps a whole process's work. The first signal raises `KeyboardInterrupt`; later ones are
    ignored, since `ros2 launch` repeats the terminal's and that must not cut the clean-up short."""

    def ignore_signals() -> None:
        for number in SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def interrupt(*_: object) -> None:
        signalled.set()
        ignore_signals()
        raise KeyboardInterrupt

    def crash(*error: Any) -> None:
        sys.__excepthook__(*error)
        sys.exit(CRASHED)

    for number in SIGNALS:
        signal.signal(number, interrupt)
    try:
        yield
    except Exception as error:
        # Interrupted while loading, a compiled module raises some other error instead.
        if signalled.is_set():
            raise KeyboardInterrupt from error
        sys.excepthook = crash
        raise
    finally:
        ignore_signals()
