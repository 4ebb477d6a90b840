"""Plays a recording in real time."""

import time
from dataclasses import replace
from threading import Event

from girsdf_ros.common.records import Gaze
from girsdf_ros.eye_tracker.recordings.recording import Recording
from girsdf_ros.eye_tracker.source import Sink

LONGEST_CATCH_UP_S = 0.25
"""After a longer stall, playing resumes from where it was rather than racing to catch up."""
PAUSE_BETWEEN_PASSES_S = 1 / 30


class Replay:
    """With `restamp`, frames and gaze are stamped as if captured now; else as recorded."""

    def __init__(self, recording: Recording, loop: bool, restamp: bool) -> None:
        self._recording = recording
        self._loop = loop
        self._restamp = restamp

    def run(self, sink: Sink, stop: Event) -> None:
        self._play(sink, stop)
        while self._loop and not stop.wait(PAUSE_BETWEEN_PASSES_S):
            sink.restart()
            self._play(sink, stop)

    def _play(self, sink: Sink, stop: Event) -> None:
        origin, shift = -float("inf"), 0.0
        for gaze, frame in self._recording.steps():
            if time.monotonic() > origin + frame.time + LONGEST_CATCH_UP_S:
                origin = time.monotonic() - frame.time
                shift = sink.now() - frame.time if self._restamp else 0.0
            if stop.wait(origin + frame.time - time.monotonic()):
                return
            sink.gaze(Gaze(gaze.time + shift, gaze.xy))
            sink.frame(replace(frame, time=frame.time + shift), frame.time, live=False)
