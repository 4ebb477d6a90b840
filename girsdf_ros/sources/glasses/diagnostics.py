"""What the glasses add to the diagnostics. Each of these runs until it is cancelled."""

import asyncio
import contextlib
import math
import time

from girsdf_ros.core.notices import PROBLEMS, Notices
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.gaze import GazeStream
from girsdf_ros.sources.glasses.phone import Phone, UnreachableError
from girsdf_ros.sources.source import Sink

PERIOD_S = 1.0
BATTERY_PERIOD_S = 20.0
LOW_BATTERY_PERCENT = 15


async def report_problems(sink: Sink, notices: Notices) -> None:
    while True:
        sink.measure(PROBLEMS, " ".join(notices.standing()))
        await asyncio.sleep(PERIOD_S)


async def report_streams(sink: Sink, clock: PhoneClock, gaze: GazeStream) -> None:
    try:
        while True:
            samples, valid = gaze.samples, gaze.valid_samples
            await asyncio.sleep(PERIOD_S)
            share = (gaze.valid_samples - valid) / max(1, gaze.samples - samples)
            sink.measure("gaze_valid", round(share, 2))
            if math.isfinite(clock.offset.error_s):
                phone_time = time.monotonic() - clock.offset.seconds
                sink.measure("clock_offset_s", round(phone_time - sink.now(), 3))
    finally:
        sink.measure("gaze_valid", 0.0)


async def report_battery(sink: Sink, phone: Phone, notices: Notices) -> None:
    while True:
        percent = phone.status.phone.battery_level
        sink.measure("battery_percent", percent)
        if percent <= LOW_BATTERY_PERCENT:
            notices.problem("battery", f"The phone's battery is at {percent}%; charge it.")
        else:
            notices.well("battery")
        await asyncio.sleep(BATTERY_PERIOD_S)
        # `Link` decides whether the phone is lost.
        with contextlib.suppress(UnreachableError):
            phone = await phone.refreshed()
