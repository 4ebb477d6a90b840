import time
from threading import Event

import pytest

from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.replay import Bookmark, Replay
from test.scenes import CUP, write_table_recording

pytestmark = pytest.mark.slow


class Listener:
    """Stops the replay at `until`, as a crash elsewhere in its process would."""

    def __init__(self, until):
        self.times, self.stop, self._until = [], Event(), until
        self.xs = []

    def now(self):
        return time.time()

    def gaze(self, samples):
        self.xs += samples.xy[:, 0].tolist()

    def frame(self, frame, source_time, live):
        self.times.append(source_time)
        if source_time >= self._until:
            self.stop.set()


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def play(seconds, until):
        recording = open_recording(write_table_recording(tmp_path / "in", [(CUP, seconds)]))
        listener = Listener(until)
        Replay(recording, False, True, Bookmark("a/graph")).run(listener, listener.stop)
        return listener.times

    return play


def test_only_a_restarted_replay_goes_on_from_where_the_recording_has_got_to(play, monkeypatch):
    play(60, until=0.2)
    first = play(60, until=0.2)
    monkeypatch.setenv(RESTARTED, "1")
    assert first[0] == 0
    assert play(60, until=0)[0] > first[-1]


def test_a_finished_replay_leaves_no_bookmark(play, tmp_path):
    play(0.2, until=9)
    assert list((tmp_path / "girsdf" / "replays").iterdir()) == []


def test_gaze_that_outlasts_the_frames_is_played_too(tmp_path):
    recording = open_recording(write_table_recording(tmp_path / "in", [(CUP, 0.5)]))
    frames = list(recording.frames())[:3]
    recording.frames = lambda: iter(frames)
    listener = Listener(until=9)
    Replay(recording, False, True).run(listener, listener.stop)
    assert len(listener.times) == 3
    assert listener.xs == [x for chunk in recording.gaze() for x in chunk.xy[:, 0]]
