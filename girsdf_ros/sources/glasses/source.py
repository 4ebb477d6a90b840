"""The live source: finds the phone, streams from it, and reconnects after any fault."""

import asyncio
import contextlib
import functools
from pathlib import Path
from threading import Event

from girsdf_ros.core.camera import default_camera, read_neon_calibration, read_scene_camera
from girsdf_ros.core.config.settings import EyeTrackerSettings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.core.notices import Notices
from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.sources.glasses import diagnostics
from girsdf_ros.sources.glasses.address import parse_address
from girsdf_ros.sources.glasses.client_logging import run_quietly, silence_client
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.finder import Finder
from girsdf_ros.sources.glasses.gaze import GazeStream
from girsdf_ros.sources.glasses.link import Link
from girsdf_ros.sources.glasses.memory import PhoneMemory
from girsdf_ros.sources.glasses.phone import Phone, UnreachableError
from girsdf_ros.sources.glasses.sink_queue import SinkQueue
from girsdf_ros.sources.glasses.video import Intrinsics, VideoStream
from girsdf_ros.sources.source import Sink


class PupilSource:
    def __init__(self, settings: EyeTrackerSettings, memory: PhoneMemory | None = None) -> None:
        self._address = parse_address(settings.source)
        self._settings = settings
        self._memory = memory or PhoneMemory(settings.graph_id)

    def run(self, sink: Sink, stop: Event) -> None:
        silence_client()
        queue, notices = SinkQueue(sink), Notices(sink.status)
        streaming = self._stream(sink, queue, notices)
        reporting = diagnostics.report_problems(sink, notices)
        run_quietly(first_to_end(streaming, reporting, queue.deliver(), _until_set(stop)))

    async def _stream(self, sink: Sink, queue: SinkQueue, notices: Notices) -> None:
        given = expanded(self._settings.scene_camera)
        if self._settings.scene_camera:
            read_scene_camera(given)  # Fails on a bad file now, not once the glasses connect.
        finder = Finder(self._address, self._memory, notices)
        async with contextlib.aclosing(finder):
            while True:
                phone = await finder.find()
                sink.status(f"Connected to {phone.name} at {phone.address}.", True)
                camera = functools.cache(await self._intrinsics(phone, given, sink))
                clock = PhoneClock(phone, notices)
                gaze = GazeStream(clock, notices, queue)
                video = VideoStream(clock, notices, queue, camera, live=phone.real)
                try:
                    await first_to_end(
                        Link(phone, clock, [gaze, video], self._settings.transport).run(),
                        diagnostics.report_streams(sink, clock, gaze),
                        diagnostics.report_battery(sink, phone, notices),
                    )
                except UnreachableError as reason:
                    finder.report_unreachable(phone.address, reason)

    async def _intrinsics(self, phone: Phone, given: Path, sink: Sink) -> Intrinsics:
        """From the user's file if there is one, else from the glasses, else typical ones."""
        if self._settings.scene_camera:
            return lambda *size: read_scene_camera(given, size).scaled_to(*size)
        if calibration := await phone.calibration():
            with contextlib.suppress(UserError):
                return read_neon_calibration(calibration).scaled_to
        if phone.real and phone.is_neon:
            sink.status("The Neon gave no usable calibration; using a typical one.", False)
        return default_camera


async def _until_set(event: Event) -> None:
    while not event.is_set():
        await asyncio.sleep(0.05)
