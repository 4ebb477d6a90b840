"""Keeps both streams of one phone playing, for as long as that phone can be reached."""

import asyncio
import threading
import time

from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.sources.glasses.client_logging import run_quietly
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.phone import Phone, UnreachableError
from girsdf_ros.sources.glasses.stream import SILENT, Session, Stream

SCHEMES = {"udp": "rtsp", "tcp": "rtspt"}
FLOWING_S = 1.0
RETRY_S = (0.1, 0.2, 0.4, 0.8)
START_TIMEOUT_S = (2.0, 4.0, 8.0)
"""Grows after each silent session, since a sleeping camera may be slow to start."""


class Link:
    def __init__(
        self, phone: Phone, clock: PhoneClock, streams: list[Stream], transport: str
    ) -> None:
        self._phone, self._clock, self._streams = phone, clock, streams
        self._scheme = SCHEMES[transport]

    async def run(self) -> None:
        """Returns if other glasses are plugged in. Raises `UnreachableError` if the phone goes."""
        playing = map(self._keep_playing, self._streams)
        await first_to_end(self._watch_phone(), self._clock.keep_measuring(), *playing)

    @property
    def _flowing(self) -> bool:
        return any(time.monotonic() - stream.last_forwarded < FLOWING_S for stream in self._streams)

    async def _watch_phone(self) -> None:
        while True:
            await asyncio.sleep(FLOWING_S / 2)
            if not self._flowing:
                await self._confirmed_phone()

    async def _confirmed_phone(self) -> Phone:
        """Asks the phone for its status. While a stream flows, a timeout is only retried."""
        while True:
            try:
                return await self._phone.refreshed()
            except UnreachableError:
                if not self._flowing:
                    raise
            await asyncio.sleep(RETRY_S[-1])

    async def _keep_playing(self, stream: Stream) -> None:
        phone, fault, failures, silences = self._phone, "", 0, 0
        while phone.hardware == self._phone.hardware:
            sensor, started = stream.sensor(phone.status), time.monotonic()
            if sensor and sensor.connected:
                if fault:
                    stream.report_fault(fault)
                # Use the host that answered as this phone, not the IP address in its status.
                url = f"{self._scheme}://{phone.address.host}:{sensor.port}/?{sensor.params}"
                fault = await _play(Session(stream, url, _backoff(START_TIMEOUT_S, silences)))
                silences += fault == SILENT
            else:
                fault = ""
                stream.notices.problem(stream.name, stream.if_absent)
            if stream.last_forwarded > started:
                failures = silences = 0
            await asyncio.sleep(_backoff(RETRY_S, failures))
            failures += 1
            # A lost phone is no fault of the stream, and another phone may now have the address.
            phone = await self._confirmed_phone()


async def _play(session: Session) -> str:
    """Each session has its own thread and event loop, so that decoding video never delays gaze."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(lambda: run_quietly(session.play(stop)))
    finally:
        stop.set()


def _backoff(steps: tuple[float, ...], count: int) -> float:
    return steps[min(count, len(steps) - 1)]
