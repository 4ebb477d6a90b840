"""Queues every gaze sample and the newest frame for the sink, and stamps them on its clock."""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.source import Frame, Sink

LARGEST_SLIP_S = 0.1
"""A stamp that goes back by more restarts the sink; by less, it is moved just after the last."""
LEAST_STEP_S = 1e-5
MOST_WAITING_SAMPLES = 12_000
"""A minute of gaze. It limits memory if the sink hangs."""


class SinkQueue:
    """Takes capture times on `time.monotonic()`'s clock, from any thread, and never blocks."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._lock = threading.Lock()
        self._sink_ahead_s = sink.now() - time.monotonic()
        self._latest: dict[str, float] = {}
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=MOST_WAITING_SAMPLES)
        self._frames: deque[tuple[Frame, float, bool]] = deque(maxlen=1)
        self._has_gaze, self._has_frame = threading.Event(), threading.Event()

    def gaze(self, captured: float, x: float, y: float) -> None:
        self._samples.append((captured, x, y))
        self._has_gaze.set()

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        self._frames.append((frame, source_time, live))
        self._has_frame.set()

    async def deliver(self) -> None:
        """Until cancelled, or until the sink raises."""
        await first_to_end(
            _on_thread(self._has_gaze, self._deliver_gaze),
            _on_thread(self._has_frame, self._deliver_frame),
        )

    def _deliver_gaze(self) -> None:
        rows: list[tuple[float, float, float]] = []
        for _ in range(len(self._samples)):
            captured, x, y = self._samples.popleft()
            stamp = self._stamp("gaze", captured)
            if rows and stamp <= rows[-1][0]:
                rows.clear()  # The sink has just been restarted, so these are stale.
            rows.append((stamp, x, y))
        if rows:
            table = np.array(rows)
            self._sink.gaze(Gaze(table[:, 0], table[:, 1:]))

    def _deliver_frame(self) -> None:
        if self._frames:
            frame, source_time, live = self._frames.pop()
            stamped = replace(frame, time=self._stamp("video", frame.time))
            self._sink.frame(stamped, source_time, live)

    def _stamp(self, stream: str, captured: float) -> float:
        with self._lock:
            # The sink's clock may jump, but a thread switch between two readings looks like a jump
            # too. So it is read between two monotonic times, and the offset is clamped to fit them.
            before, now, after = time.monotonic(), self._sink.now(), time.monotonic()
            self._sink_ahead_s = min(max(self._sink_ahead_s, now - after), now - before)
            stamp = captured + self._sink_ahead_s
            if stamp < self._latest.get(stream, -math.inf) - LARGEST_SLIP_S:
                self._latest.clear()
                self._sink.restart()
            stamp = max(stamp, self._latest.get(stream, -math.inf) + LEAST_STEP_S)
            self._latest[stream] = stamp
            return stamp


async def _on_thread(due: threading.Event, job: Callable[[], None]) -> None:
    """Runs `job` on a worker thread each time that `due` is set."""
    cancelled = threading.Event()

    def serve() -> None:
        while not cancelled.is_set() and due.wait():
            due.clear()
            job()

    try:
        await asyncio.to_thread(serve)
    finally:
        cancelled.set()
        due.set()
