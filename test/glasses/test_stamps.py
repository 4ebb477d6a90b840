"""Stamps are capture times on the sink's clock."""

import numpy as np
import pytest

from girsdf_ros.sim.phone.faults import Episode, Faults
from girsdf_ros.sources.glasses.clock import Offset
from test.glasses.rig import HeadTurn, spot_x, wait_for

pytestmark = pytest.mark.slow


def gaze_errors(sink, phone):
    gaze = sink.samples
    assert len(gaze) == len(phone.recording.times)
    return gaze.time - phone.unix_start() - phone.recording.times


def frame_errors(sink, phone):
    shown = np.array([phone.recording.time_of(spot_x(frame.picture)) for frame in sink.frames])
    assert len(shown) > 10
    return [frame.time for frame in sink.frames] - np.round(shown * 30) / 30 - phone.unix_start()


@pytest.mark.parametrize(
    "faults",
    [
        Faults(clock_offset_s=5, rtp_wrap_s=1.5),
        Faults(clock_offset_s=-3600, episodes=[Episode("reports-missing", 0, 1.0)]),
    ],
    ids=["rtp-wrap", "late-first-report"],
)
def test_no_sample_is_lost_and_stamps_are_within_5_ms_on_a_wrong_clock(serve, listen, faults):
    phone = serve(HeadTurn(2.0), faults, wait_for_client=True)
    sink = listen(phone.address)
    sink.wait_for_end_of(phone)
    assert np.abs(gaze_errors(sink, phone)).max() < 0.005
    assert np.abs(frame_errors(sink, phone)).max() < 0.005
    assert sink.restarts == 0


def test_drift_does_not_add_up(serve, listen):
    phone = serve(HeadTurn(4.0), Faults(clock_drift_ppm=3000), wait_for_client=True)
    sink = listen(phone.address)
    sink.wait_for_end_of(phone)
    # Measured only at the start, the last second would be 10 ms out or more.
    assert np.abs(gaze_errors(sink, phone)[-200:]).min() < 0.005


@pytest.mark.parametrize("step_s", [-7.0, 0.2])
def test_setting_the_phones_clock_moves_no_stamp(serve, listen, step_s):
    phone = serve(HeadTurn(2.5), wait_for_client=True)
    sink = listen(phone.address)
    wait_for(lambda: len(sink.samples) > 20)
    phone.faults.clock_offset_s += step_s
    sink.wait_for_end_of(phone)
    assert np.abs(gaze_errors(sink, phone)).max() < 0.005
    assert np.abs(frame_errors(sink, phone)).max() < 0.005
    assert sink.restarts == 0


def test_setting_the_sinks_clock_back_restarts_it_and_stamps_follow(serve, listen):
    phone = serve(HeadTurn(1.0), wait_for_client=True)
    sink = listen(phone.address)
    wait_for(lambda: len(sink.samples) > 20)
    sink.clock_shift_s = -100.0
    sink.wait_for_end_of(phone)
    assert sink.restarts == 1
    captured = phone.unix_start() + phone.recording.times[-1]
    assert sink.samples.time[-1] == pytest.approx(captured - 100, abs=0.005)


def test_without_time_echo_it_says_so_and_late_video_still_matches_gaze(serve, listen):
    faults = Faults(clock_offset_s=5, video_delay_s=0.3, episodes=[Episode("echo-refused")])
    phone = serve(HeadTurn(2.5), faults, wait_for_client=True)
    sink = listen(phone.address)
    sink.wait_for_end_of(phone)
    sink.wait_for_problem("time echo")
    assert np.median(np.abs(gaze_errors(sink, phone))) < 0.05
    assert np.median(np.abs(frame_errors(sink, phone))) < 0.05


def test_a_slow_echo_is_ignored_unless_it_proves_the_clock_changed():
    known = Offset(5.0, 0.002, measured=0)
    assert known.updated(Offset(5.04, 0.1, measured=1)) == known
    assert known.updated(Offset(9.0, 0.1, measured=1)) == Offset(9.0, 0.1, 1, jumps=1)
    assert known.updated(Offset(5.04, 0.1, measured=3600)).seconds == 5.04
