"""Plays one RTSP stream, and detects faults from the data itself, not from the phone's status."""

import asyncio
import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from aiortsp.rtcp.stats import RTCPStats
from aiortsp.rtsp.errors import RTSPResponseError
from pupil_labs.realtime_api import RTSPRawStreamer
from pupil_labs.realtime_api.models import Sensor, Status

from girsdf_ros.core.notices import Notices
from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.sources.glasses.clock import PhoneClock, StreamClock
from girsdf_ros.sources.glasses.sink_queue import SinkQueue

TICK_S = 0.05
"""Timeouts count ticks, not clock time, so that a stalled computer does not blame the phone."""
SILENCE_S = 1.5
UNUSABLE_TIMEOUT_S = 8.0
"""How long packets may arrive with nothing to forward, as before a sender report or key frame."""
LONGEST_BACKLOG_S = 1.0
FURTHEST_AHEAD_S = 0.5
LOSS_WINDOW_S = 1.0
NOTABLE_LOSS = 0.02

SILENT = "is silent"
CORRUPT = "is corrupt"
NO_REPORT = "has no capture times yet (no RTCP report has come)"
BEHIND = "falls behind: the network or this computer is too slow"


class PacketCount(NamedTuple):
    sent: int = 0
    received: int = 0

    def loss_since(self, earlier: "PacketCount") -> float:
        sent, received = self.sent - earlier.sent, self.received - earlier.received
        return (sent - received) / sent if sent > 0 else 0.0


class Stream(ABC):
    """One of the phone's streams. It outlives the RTSP sessions that play it."""

    name: str
    client: type[RTSPRawStreamer]
    if_absent: str
    """What to tell the user when the phone says that it has no such sensor."""
    sensor: Callable[[Status], Sensor | None]
    """Finds this stream's sensor in the phone's status."""

    def __init__(self, clock: PhoneClock, notices: Notices, queue: SinkQueue) -> None:
        self.clock, self.notices, self._queue = clock, notices, queue
        self.last_forwarded = -math.inf

    @abstractmethod
    def forward(self, item: Any, captured: float, session: "Session") -> bool:
        """Forwards a sample or frame from the client if it is usable; returns whether it was."""

    def report_fault(self, fault: str) -> None:
        self.notices.problem(self.name, f"The {self.name} stream {fault}. Still trying.")


class Session:
    """One attempt at playing a stream. Ending it discards any backlog in the client's queue."""

    def __init__(self, stream: Stream, url: str, timeout_s: float) -> None:
        self.behind = False
        """Whether the current sample or frame was delayed by a backlog."""
        self.clock: StreamClock | None = None
        self._stream, self._url, self._timeout_s = stream, url, timeout_s
        self._stats = RTCPStats()
        self._connection: Any = None
        self._counts: deque[PacketCount] = deque([PacketCount()], round(LOSS_WINDOW_S / TICK_S))
        self._unusable_s = 0.0

    @property
    def count(self) -> PacketCount:
        stats = self._stats
        if stats.base_seq is None:
            return PacketCount()
        return PacketCount(stats.extended_seq - stats.base_seq + 1, stats.received)

    async def play(self, stop: threading.Event) -> str:
        """Plays until the stream fails, and returns the fault; or "" once `stop` is set."""
        client = self._stream.client(self._url, log_level=logging.CRITICAL)
        # Not `async with client`, which would hide why a stream ends.
        running = asyncio.create_task(client.reader.run_stream())
        try:
            return await first_to_end(self._watch(running, stop), self._receive(client))
        finally:
            # The first cancel sends TEARDOWN; a second one ends the wait for a lost phone's reply.
            while running.cancel():
                await asyncio.wait([running], timeout=0.1)

    async def _receive(self, client: RTSPRawStreamer) -> str:
        reader = client.reader
        while not reader.transport:
            await asyncio.sleep(0.002)
        self._stats, self._connection = reader.transport.stats, reader.connection
        try:
            rate_hz = float(reader.get_rtpmap()["clockRate"])
            clock = StreamClock(self._stream.clock, self._stats, rate_hz)
        except Exception:  # The client raises many kinds of error for a bad SDP description.
            return CORRUPT
        # The client discards any packet that is read before the first sender report.
        while self._stats.last_ntp is None:
            await asyncio.sleep(0.002)
        self.clock = clock
        await clock.follow_reports()
        items, least_delay_s = client.receive(), math.inf
        while True:
            try:
                item = await anext(items)
            except Exception:  # A damaged packet ends the generator, so start another.
                items = client.receive()
                continue
            captured = await clock.captured(item.timestamp_unix_seconds)
            if (delay_s := time.monotonic() - captured) < -FURTHEST_AHEAD_S:
                continue
            least_delay_s = min(least_delay_s, delay_s)
            self.behind = delay_s > least_delay_s + LONGEST_BACKLOG_S
            if self._stream.forward(item, captured, self):
                self._stream.last_forwarded, self._unusable_s = time.monotonic(), 0.0
                self._timeout_s = SILENCE_S
            await asyncio.sleep(0)  # Let `_watch` run: the client never yields during a backlog.

    async def _watch(self, running: asyncio.Task[None], stop: threading.Event) -> str:
        stream, silent_s = self._stream, 0.0
        while not stop.is_set():
            await asyncio.sleep(TICK_S)
            if running.done() or (self._connection and not self._connection.running):
                return self._why_ended(running)
            count = self.count
            arrived = count != self._counts[-1]
            self._counts.append(count)
            if not arrived:
                silent_s += TICK_S
                if silent_s > self._timeout_s:
                    return SILENT
                continue
            silent_s, forwarded = 0.0, self._unusable_s == 0
            self._unusable_s += TICK_S
            fault = NO_REPORT if not self.clock else BEHIND if self.behind else CORRUPT
            if self._unusable_s > (LONGEST_BACKLOG_S if self.behind else UNUSABLE_TIMEOUT_S):
                return fault
            losing = count.loss_since(self._counts[0]) > NOTABLE_LOSS
            if self._unusable_s > SILENCE_S and not losing:
                stream.report_fault(fault)
            elif forwarded and self.clock and time.monotonic() - stream.last_forwarded < SILENCE_S:
                stream.notices.well(stream.name, f"The {stream.name} stream is back.")
            self._report_loss(losing)
        return ""

    def _report_loss(self, losing: bool) -> None:
        notices, name = self._stream.notices, self._stream.name
        if losing:
            notices.problem(
                f"{name} loss",
                f"The {name} stream is losing packets; move nearer the access point, "
                "or try the tcp transport.",
            )
        else:
            notices.well(f"{name} loss", f"The {name} stream no longer loses packets.")

    def _why_ended(self, running: asyncio.Task[None]) -> str:
        if running.done() and isinstance(error := running.exception(), RTSPResponseError):
            reply = error.response
            return f"is refused by the phone ({reply.status} {reply.status_msg})"
        if not self._connection:
            return "is refused by the phone"
        outcome = self._connection.result
        error = outcome.exception() if outcome.done() else None
        unreadable = error and not isinstance(error.__cause__, OSError)
        return CORRUPT if unreadable else "was closed by the phone"
