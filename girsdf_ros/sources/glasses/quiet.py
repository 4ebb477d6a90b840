"""Keeps the client's tracebacks from users, who are told of each fault in a line instead."""

import asyncio
import logging
from collections.abc import Coroutine
from types import SimpleNamespace
from typing import Any, TypeVar

import aiortsp.rtsp.connection

T = TypeVar("T")
CLIENT_LOGGERS = ("pupil_labs.realtime_api", "aiortsp", "rtp.session", "rtcp.sink", "zeroconf")

log = logging.getLogger(__name__)


def silence_client() -> None:
    for logger in map(logging.getLogger, CLIENT_LOGGERS):
        logger.setLevel(logging.CRITICAL)
    # On bytes that it cannot parse, this module prints straight to stderr.
    aiortsp.rtsp.connection.traceback = SimpleNamespace(
        print_exc=lambda: log.debug("Unreadable RTSP data", exc_info=True)
    )


def run_quietly(job: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, less the reports of errors that the client leaves in its own callbacks."""
    with asyncio.Runner() as runner:
        runner.get_loop().set_exception_handler(lambda _, context: log.debug("%s", context))
        return runner.run(job)
