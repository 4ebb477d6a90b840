"""Plays a recording in real time."""

import math
import os
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from threading import Event

from girsdf_ros.core.files.paths import cache_folder
from girsdf_ros.core.processes.interruption import RESTARTED, signalled
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.source import Sink

LONGEST_CATCH_UP_S = 0.25
"""After a longer stall, playing resumes from where it was rather than racing to catch up."""
FRAME_S = 1 / 30
"""The pause between passes, and between lots of gaze after the last frame."""
CLOCK_STEP_S = 0.5
"""The ROS clock has been set if it moves this far against the steady one."""


class Bookmark:
    """Outlives a node that dies, so that the next goes on from where the recording has got to.
    Starting over would commit to every grasp a second time."""

    def __init__(self, graph_id: str) -> None:
        self._path = cache_folder() / "replays" / uuid.uuid5(uuid.NAMESPACE_OID, graph_id).hex

    def position(self) -> float:
        """On the recording's clock."""
        if os.environ.get(RESTARTED):
            with suppress(OSError, ValueError):
                return time.monotonic() - float(self._path.read_text())
        self.remove()
        return -math.inf

    def start_at(self, position: float) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(str(time.monotonic() - position))

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


class Replay:
    """With `restamp`, frames and gaze are stamped as if captured now; else as recorded."""

    def __init__(
        self, recording: Recording, loop: bool, restamp: bool, bookmark: Bookmark | None = None
    ) -> None:
        self._recording = recording
        self._loop = loop
        self._restamp = restamp
        self._bookmark = bookmark
        self._begin = bookmark.position() if bookmark else -math.inf

    def run(self, sink: Sink, stop: Event) -> None:
        self._play(sink, stop)
        while self._loop and not stop.wait(FRAME_S):
            sink.restart()
            self._play(sink, stop)
        # A crash elsewhere in the process also sets `stop`, and a restart follows that.
        if self._bookmark and (signalled.is_set() or not stop.is_set()):
            self._bookmark.remove()

    def _play(self, sink: Sink, stop: Event) -> None:
        origin, shift = -math.inf, 0.0
        for gaze, frame in self._recording.steps_and_trailing_gaze():
            if frame is None:
                # A loop goes back at its last frame, and a restart after that frame plays nothing.
                if self._loop or origin == -math.inf or not _play_rest(gaze, shift, sink, stop):
                    return
                continue
            if frame.time < self._begin and not stop.is_set():
                continue
            if self._bookmark and origin == -math.inf:
                self._bookmark.start_at(frame.time)
            if time.monotonic() > origin + frame.time + LONGEST_CATCH_UP_S:
                origin = time.monotonic() - frame.time
                shift = sink.now() - frame.time if self._restamp else 0.0
            if stop.wait(origin + frame.time - time.monotonic()):
                return
            step_s = sink.now() - shift - (time.monotonic() - origin)
            if self._restamp and abs(step_s) > CLOCK_STEP_S:
                shift += step_s
                sink.restart()
            sink.gaze(Gaze(gaze.time + shift, gaze.xy))
            sink.frame(replace(frame, time=frame.time + shift), frame.time, live=False)


def _play_rest(gaze: Gaze, shift: float, sink: Sink, stop: Event) -> bool:
    """At its own pace, but without its gaps, which nothing waits for. False once stopped."""
    while len(gaze):
        due = int(gaze.time.searchsorted(gaze.time[0] + FRAME_S, side="right"))
        if stop.wait(FRAME_S):
            return False
        sink.gaze(Gaze(gaze.time[:due] + shift, gaze.xy[:due]))
        gaze = gaze[due:]
    return True
