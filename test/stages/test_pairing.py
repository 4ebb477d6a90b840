import numpy as np
import pytest

from girsdf_ros.core.camera import guessed_camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.source import Frame


def gaze_at(times):
    times = np.asarray(times, dtype=float)
    return Gaze(times, np.column_stack([times, times]))


def pair(pairing, time):
    return pairing.pair(Frame(time, guessed_camera(1088, 1080), None), time, live=False)


@pytest.fixture
def pairing():
    return Pairing(load_settings().eye_tracker)


def test_a_late_frame_gets_the_gaze_of_its_own_time(pairing):
    pairing.add_gaze(gaze_at(np.arange(260) / 200))
    assert pair(pairing, 1.0).gaze.time[-1] == 1.0


def test_gaze_that_comes_after_its_frame_goes_with_the_next(pairing):
    pair(pairing, 1.0)
    pairing.add_gaze(gaze_at([0.99, 1.01]))
    assert pair(pairing, 1.03).gaze.time.tolist() == [0.99, 1.01]


def test_repeated_and_disordered_samples_count_once_and_in_order(pairing):
    pairing.add_gaze(gaze_at([0.1, 0.3]))
    pairing.add_gaze(gaze_at([0.3, 0.2, np.nan]))
    assert pair(pairing, 1.0).gaze.xy[:, 0].tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("rate_hz", [20, 66, 200, 1000])
def test_the_sample_rate_is_measured_across_a_gap(pairing, rate_hz):
    times = np.arange(2 * rate_hz) / rate_hz
    pairing.add_gaze(gaze_at(times[(times < 0.7) | (times > 1.4)]))
    assert pair(pairing, 2.0).gaze_rate_hz == pytest.approx(rate_hz)


def test_a_restart_drops_gaze_and_tells_the_later_stages(pairing):
    pairing.add_gaze(gaze_at([0.9]))
    before = pair(pairing, 1.0)
    pairing.restart()
    after = pair(pairing, 1.03)
    assert len(after.gaze) == 0
    assert not after.info.follows(before.info)
