"""Keeps both streams of one phone playing, for as long as that phone can be reached."""

import asyncio
import threading
import time

from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.phone import Phone, UnreachableError
from girsdf_ros.sources.glasses.quiet import run_quietly
from girsdf_ros.sources.glasses.stream import SILENT, Session, Stream

SCHEMES = {"udp": "rtsp", "tcp": "rtspt"}
FLOWING_S = 1.0
RETRY_S = (0.1, 0.2, 0.4, 0.8)
PATIENCE_S = (2.0, 4.0, 8.0)
"""For a session's first packet, after each silent one: a sleeping camera may be slow to start."""


class Link:
    def __init__(
        self, phone: Phone, clock: PhoneClock, streams: list[Stream], transport: str
    ) -> None:
        self._phone, self._clock, self._streams = phone, clock, streams
        self._scheme = SCHEMES[transport]

    async def hold(self) -> None:
        """Returns if other glasses are plugged in; else ends only with `UnreachableError`."""
        playing = map(self._keep_playing, self._streams)
        await first_to_end(self._watch_phone(), self._clock.keep_measuring(), *playing)

    @property
    def _flowing(self) -> bool:
        return any(time.monotonic() - stream.last_used < FLOWING_S for stream in self._streams)

    async def _watch_phone(self) -> None:
        while True:
            await asyncio.sleep(FLOWING_S / 2)
            if not self._flowing:
                await self._confirmed_phone()

    async def _confirmed_phone(self) -> Phone:
        """A phone is not lost, however slow its status, while one of its streams flows."""
        while True:
            try:
                return await self._phone.asked_again()
            except UnreachableError:
                if not self._flowing:
                    raise
            await asyncio.sleep(RETRY_S[-1])

    async def _keep_playing(self, stream: Stream) -> None:
        phone, fault, failures, silences = self._phone, "", 0, 0
        while phone.set_up == self._phone.set_up:
            sensor, started = stream.sensor(phone.status), time.monotonic()
            if sensor and sensor.connected:
                if fault:
                    stream.complain(fault)
                # The address that has just proved to be this phone's, not the one that it claims.
                url = f"{self._scheme}://{phone.address.host}:{sensor.port}/?{sensor.params}"
                fault = await _play(Session(stream, url, _step(PATIENCE_S, silences)))
                silences += fault == SILENT
            else:
                fault = ""
                stream.notices.problem(stream.name, stream.absent)
            if stream.last_used > started:
                failures = silences = 0
            await asyncio.sleep(_step(RETRY_S, failures))
            failures += 1
            # Before blaming the stream, and so that a stranger's phone is never played.
            phone = await self._confirmed_phone()


async def _play(session: Session) -> str:
    """On a thread and loop of its own: the client decodes on its loop, and gaze must not wait."""
    leave = threading.Event()
    try:
        return await asyncio.to_thread(lambda: run_quietly(session.play(leave)))
    finally:
        leave.set()


def _step(steps: tuple[float, ...], count: int) -> float:
    return steps[min(count, len(steps) - 1)]
