"""Silences the tracebacks of Pupil's client. We report each fault in one line instead."""

import asyncio
import logging
from collections.abc import Coroutine
from types import SimpleNamespace
from typing import Any

import aiortsp.rtsp.connection

CLIENT_LOGGERS = ("pupil_labs.realtime_api", "aiortsp", "rtp.session", "rtcp.sink", "zeroconf")

log = logging.getLogger(__name__)


def silence_client() -> None:
    for logger in map(logging.getLogger, CLIENT_LOGGERS):
        logger.setLevel(logging.CRITICAL)
    # On bytes that it cannot parse, this module prints straight to stderr.
    aiortsp.rtsp.connection.traceback = SimpleNamespace(
        print_exc=lambda: log.debug("Unreadable RTSP data", exc_info=True)
    )


def run_quietly[T](job: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, but unhandled errors in the client's callbacks are logged at debug level."""
    with asyncio.Runner() as runner:
        runner.get_loop().set_exception_handler(lambda _, context: log.debug("%s", context))
        return runner.run(job)
