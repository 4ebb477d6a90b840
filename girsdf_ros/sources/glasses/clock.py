"""Converts the phone's stamps to `time.monotonic()`, which never jumps."""

import asyncio
import contextlib
import math
import time
from collections import deque
from dataclasses import dataclass

from aiortsp.rtcp.stats import RTCPStats
from pupil_labs.realtime_api.time_echo import TimeOffsetEstimator

from girsdf_ros.core.notices import Notices
from girsdf_ros.sources.glasses.phone import Phone

ECHO_PERIOD_S = 1.0
ECHO_ROUNDS = 8
ECHO_TIMEOUT_S = 0.5
ECHO_RESOLUTION_S = 0.001
WORST_DRIFT = 1e-3
ARRIVAL_ERROR_S = 1.0
"""The error of an offset estimated from arrival times, which include the network's latency."""
REPORT_JUMP_S = 0.005


@dataclass(frozen=True)
class Offset:
    """Our monotonic clock minus the phone's, good to `error_s` at the time `measured`."""

    seconds: float
    error_s: float
    measured: float
    jumps: int = 0
    """How often the phone's clock has been seen to jump."""

    def updated(self, new: "Offset") -> "Offset":
        """Takes `new` if it is at least as precise as this offset, or proves this one wrong."""
        error_s = self.error_s + WORST_DRIFT * abs(new.measured - self.measured)
        changed = abs(new.seconds - self.seconds) > error_s + new.error_s
        if changed or new.error_s <= error_s:
            return Offset(new.seconds, new.error_s, new.measured, self.jumps + changed)
        return self


class PhoneClock:
    """Measures the offset by Pupil's time echo, or else from when RTCP sender reports arrive."""

    def __init__(self, phone: Phone, notices: Notices) -> None:
        self.offset = Offset(0.0, math.inf, 0.0)
        self.arrivals: deque[float] = deque(maxlen=6)
        """For each recent sender report, our arrival time minus the phone's send time."""
        self._phone, self._notices = phone, notices
        self._unanswered = 0

    async def keep_measuring(self) -> None:
        while True:
            await self.measure()
            await asyncio.sleep(ECHO_PERIOD_S)

    async def measure(self) -> None:
        if echoes := await self._echoes():
            self._unanswered = 0
            self.offset = self.offset.updated(min(echoes, key=lambda echo: echo.error_s))
            self._notices.well("clock", "The phone answers time echo again.")
        else:
            self._unanswered += 1
            if arrivals := self.arrivals.copy():
                guess = Offset(min(arrivals), ARRIVAL_ERROR_S, time.monotonic())
                self.offset = self.offset.updated(guess)

    def add_report(self, sent: float) -> None:
        self.arrivals.append(time.monotonic() - sent)
        # A report has just come, so lost Wi-Fi is not why the echoes go unanswered.
        if self._unanswered > 3:
            self._notices.problem(
                "clock",
                "The phone does not answer time echo, so stamps may be late by the network's "
                "delay; gaze and video still match each other. Update the Companion app.",
            )

    async def _echoes(self) -> list[Offset]:
        echoes: list[Offset] = []
        if not (port := self._phone.status.phone.time_echo_port):
            return echoes
        # The protocol needs Unix time. It is derived from the monotonic clock, so it cannot jump.
        unix_s = time.time() - time.monotonic()

        def now_ms() -> int:
            return round((time.monotonic() + unix_s) * 1000)

        with contextlib.suppress(OSError, ValueError, OverflowError):
            async with asyncio.timeout(ECHO_TIMEOUT_S):
                reader, writer = await asyncio.open_connection(self._phone.address.host, port)
                with contextlib.closing(writer):
                    for _ in range(ECHO_ROUNDS):
                        echo = await TimeOffsetEstimator.request_time_echo(now_ms, reader, writer)
                        error_s = echo.roundtrip_duration_ms / 2000 + ECHO_RESOLUTION_S
                        seconds = echo.time_offset_ms / 1000 - unix_s
                        echoes.append(Offset(seconds, error_s, time.monotonic()))
        return echoes


class StreamClock:
    """Converts one RTSP session's stamps.

    When the phone's clock jumps, time echo shows it at once, but the stream's stamps jump only
    with its next sender report. So the stream keeps the old offset until that report comes, and
    the offset is then measured again before any more stamps are converted.
    """

    def __init__(self, phone: PhoneClock, reports: RTCPStats, rate_hz: float) -> None:
        self.jumped = False
        """Whether the latest stamp was the first after a jump."""
        self._phone, self._reports, self._rate_hz = phone, reports, rate_hz
        self._wrap_s = 2**32 / rate_hz
        self._sent: float | None = None
        self._origin = 0.0
        self._offset = phone.offset

    async def follow_reports(self) -> None:
        sent, first = self._reports.last_ntp, self._sent is None
        if sent == self._sent:
            return
        origin = sent - self._reports.last_ts / self._rate_hz
        moved_s = abs(math.remainder(origin - self._origin, self._wrap_s))
        self._sent, self._origin = sent, origin
        self.jumped = not first and moved_s > REPORT_JUMP_S
        if self.jumped:
            self._phone.arrivals.clear()
        self._phone.add_report(sent)
        if first or self.jumped:
            await self._phone.measure()
        self._offset = self._phone.offset

    async def captured(self, stamp: float) -> float:
        """`stamp` as monotonic time. Call it at once, before another sender report can arrive."""
        # If the RTP clock has wrapped since the report, the client's stamp is off by one period.
        sent: float = self._reports.last_ntp
        stamp = sent + math.remainder(stamp - sent, self._wrap_s)
        self.jumped = False
        await self.follow_reports()
        if (latest := self._phone.offset).jumps == self._offset.jumps:
            self._offset = latest
        return stamp + self._offset.seconds
