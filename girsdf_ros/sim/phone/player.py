"""Sends an encoded recording to the RTSP clients, in real time."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from girsdf_ros.sim.phone import rtp
from girsdf_ros.sim.phone.rtsp import RtspServer
from girsdf_ros.sim.phone.tape import Tape


@dataclass(frozen=True)
class Player:
    tape: Tape
    server: RtspServer
    loop: bool
    gaze_bytes: int

    async def play(self, first_frame: float) -> None:
        """`first_frame` is the monotonic time at which the first frame counts as captured."""
        await asyncio.gather(self._play_video(first_frame), self._play_gaze(first_frame))

    async def _passes(self, first_frame: float) -> AsyncIterator[float]:
        """The start time of each loop. Stamps keep rising from loop to loop, as a phone's do."""
        yield first_frame
        while self.loop:
            await self._wait_for_encoder(math.inf)
            first_frame += self.tape.duration_s
            await _sleep_until(first_frame)
            yield first_frame

    async def _play_video(self, first_frame: float) -> None:
        captured = first_frame
        async for start in self._passes(first_frame):
            for picture in self.tape.pictures:
                captured = start + picture.time
                await _sleep_until(captured + self.server.timeline.faults.video_delay_s)
                payloads = list(rtp.video_payloads(self.tape.units(picture)))
                for session in self.server.playing("video"):
                    session.send(captured, payloads, picture.key)
                await self._wait_for_encoder(picture.time)
        for session in self.server.playing("video"):
            session.send(captured, [rtp.DELIMITER], key=False)

    async def _play_gaze(self, first_frame: float) -> None:
        gaze, timeline = self.tape.gaze, self.server.timeline
        async for start in self._passes(first_frame):
            for offset, (x, y) in zip(gaze.time, gaze.xy, strict=True):
                await self._wait_for_encoder(offset)
                if self.loop and not 0 <= offset < self.tape.duration_s:
                    continue
                await _sleep_until(start + offset)
                worn = not timeline.has_fault("not-worn")
                payload = rtp.gaze_payload(x, y, worn, self.gaze_bytes)
                for session in self.server.playing("gaze"):
                    session.send(start + offset, [payload])

    async def _wait_for_encoder(self, past_s: float) -> None:
        while not self.tape.complete and self.tape.pictures[-1].time <= past_s:
            await asyncio.sleep(0.01)


async def _sleep_until(moment: float) -> None:
    await asyncio.sleep(moment - time.monotonic())
