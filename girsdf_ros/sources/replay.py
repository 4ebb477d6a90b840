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
"""The pause between loops, and between the batches of gaze that follow the last frame."""
CLOCK_STEP_S = 0.5
"""The ROS clock is taken to have jumped if it moves this far against the monotonic clock."""


class Bookmark:
    """Keeps the replay's position in a file, so that a node resumes there after a crash.
    Starting over would commit to every grasp a second time."""

    def __init__(self, graph_id: str) -> None:
        self._path = cache_folder() / "replays" / uuid.uuid5(uuid.NAMESPACE_OID, graph_id).hex

    def position(self) -> float:
        """Where to resume, on the recording's clock; -inf to play from the start."""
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
        # `stop` without a signal means a crash in this process, and the restart needs the bookmark.
        if self._bookmark and (signalled.is_set() or not stop.is_set()):
            self._bookmark.remove()

    def _play(self, sink: Sink, stop: Event) -> None:
        # A frame is due at monotonic time `origin + frame.time`, and stamped `frame.time + shift`.
        origin, shift = -math.inf, 0.0
        for gaze, frame in self._recording.steps_and_trailing_gaze():
            if frame is None:
                # Trailing gaze is skipped when looping, and when resuming after the last frame.
                if self._loop or origin == -math.inf or not _play_trailing(gaze, shift, sink, stop):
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


def _play_trailing(gaze: Gaze, shift: float, sink: Sink, stop: Event) -> bool:
    """Plays the gaze after the last frame in real time, skipping gaps. Returns False if stopped."""
    while len(gaze):
        due = int(gaze.time.searchsorted(gaze.time[0] + FRAME_S, side="right"))
        if stop.wait(FRAME_S):
            return False
        sink.gaze(Gaze(gaze.time[:due] + shift, gaze.xy[:due]))
        gaze = gaze[due:]
    return True
