import numpy as np
import pytest

from girsdf_ros.sources.synchroniser import MOST_FRAMES, Synchroniser

NOW = 5000.0


def run(frames, gaze, restamp=True):
    """Each is a list of (arrival, stamp). Returns what became due, in order."""
    streams, results = Synchroniser(restamp), []
    events = sorted([(a, 1, s) for a, s in frames] + [(a, 0, s) for a, s in gaze])
    for arrived, is_frame, stamp in [*events, (events[-1][0] + 1, None, None)]:
        if is_frame:
            streams.add_frame(stamp, stamp, arrived, NOW + arrived)
        elif stamp is not None:
            streams.add_gaze(stamp, stamp, 0.0)
        results.append(streams.take(arrived))
    return [due for due in results if due]


def ticks(seconds, rate_hz, arrival=0.0, stamp=100.0):
    return [(arrival + n / rate_hz, stamp + n / rate_hz) for n in range(round(seconds * rate_hz))]


@pytest.mark.parametrize("gaze_late_s", [-2.5, -0.3, 0.0, 0.2])
def test_each_frame_gets_the_gaze_up_to_its_stamp_whichever_arrives_first(gaze_late_s):
    dues = run(ticks(4, 30), ticks(4, 200, gaze_late_s))
    assert len(dues) == 120
    for due in dues:
        assert 0 <= due.stamp - due.gaze.xy[-1, 0] < 0.006
        assert due.time - due.gaze.time[-1] == pytest.approx(
            due.stamp - due.gaze.xy[-1, 0], abs=1e-9
        )
    assert sum(len(due.gaze) for due in dues) == 794


def test_frames_go_on_without_gaze():
    assert len(run(ticks(2, 30), [])) >= 50


def test_gaze_on_a_clock_far_ahead_is_never_paired():
    dues = run(ticks(9, 30), ticks(9, 200, stamp=105.0))
    assert not any(len(due.gaze) for due in dues)
    assert dues[-1].skew_s == pytest.approx(5, abs=0.01)


def test_old_stamps_are_moved_to_now_and_fresh_ones_are_kept():
    assert run(ticks(1, 30), ticks(1, 200))[0].time == NOW
    assert all(due.time == due.stamp for due in run(ticks(1, 30, stamp=NOW - 0.2), []))


def test_without_restamping_stale_stamps_stay_stale():
    dues = run(ticks(1, 30) + ticks(1, 30, 4.0, 101.0), [], restamp=False)
    assert all(due.time == due.stamp and not due.restart for due in dues)


@pytest.mark.parametrize("pause_s", [0.1, 0.28, 0.5, 3.0])
def test_a_pause_restarts_or_takes_no_time_on_the_new_clock(pause_s):
    frames = ticks(1, 30) + ticks(1, 30, 1 + pause_s, 101.0)
    dues = run(frames, frames)
    steps = np.diff([due.time for due in dues])
    assert all(due.restart or step < 0.034 for due, step in zip(dues[1:], steps, strict=True))
    assert dues[-1].time == pytest.approx(NOW + frames[-1][0], abs=0.4)


@pytest.mark.parametrize("restamp", [True, False])
@pytest.mark.parametrize("gaze_late_s", [-0.3, 0.1])
def test_a_loop_restarts_once_and_pairs_again(restamp, gaze_late_s):
    gaze = ticks(2, 200, gaze_late_s) + ticks(2, 200, 2 + gaze_late_s)
    dues = run(ticks(2, 30) + ticks(2, 30, 2.0), gaze, restamp)
    assert sum(due.restart for due in dues) == 1
    assert all(0 <= due.stamp - due.gaze.xy[-1, 0] < 0.006 for due in dues[-45:])


def test_skipped_frames_lose_no_gaze_and_no_queue_grows():
    streams = Synchroniser(restamp=False)
    for arrived, stamp in ticks(2, 100):
        streams.add_gaze(stamp, 1.0, 1.0)
        streams.add_frame(stamp, stamp, arrived, stamp)
    assert len(streams._frames) == MOST_FRAMES
    due = streams.take(2.0)
    assert (due.message, len(due.gaze), streams.take(2.0)) == (101.99, 200, None)
