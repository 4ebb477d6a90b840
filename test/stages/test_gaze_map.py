from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import AlignedGaze, Gaze, HeadMotion
from girsdf_ros.intention.gaze_map import GazeMapper
from test.scenes import info

SETTINGS = load_settings().gaze_map


def gaze_map(points, rate_hz=200.0, size=SETTINGS.size):
    gaze = Gaze(np.zeros(len(points)), np.array(points, dtype=float).reshape(-1, 2))
    aligned = AlignedGaze(info(0.0), gaze, rate_hz, 0.6, HeadMotion(np.zeros(1), np.eye(3)[None]))
    return GazeMapper(replace(SETTINGS, size=size)).step(aligned).image


def literal_map(points, gain, shape):
    """Eq. 2 for each sample, with the paper's sigma of 25 px, and their sum, Eq. 3."""
    y, x = np.indices(shape) + 0.5
    x, y = x * 1088 / shape[1] - 0.5, y * 1080 / shape[0] - 0.5
    images = (gain * np.exp(-(np.hypot(x - gx, y - gy) ** 2) / (2 * 25**2)) for gx, gy in points)
    return np.minimum(sum(images, np.zeros(shape)), 255)


def test_at_full_size_it_agrees_with_the_literal_equations():
    points = np.random.default_rng(0).normal((400, 700), 20, (120, 2))
    image = gaze_map(points, size=1088)
    assert image.shape == (1080, 1088)
    assert np.abs(image - literal_map(points, 255 / 120, image.shape)).max() <= 1


@given(st.lists(st.tuples(st.floats(-200, 1300), st.floats(-200, 1300)), max_size=12))
def test_it_agrees_with_them_wherever_gaze_falls(points):
    image = gaze_map(points, rate_hz=20.0)
    assert np.abs(image - literal_map(points, 255 / 12, image.shape)).max() <= 1


@pytest.mark.parametrize("rate_hz", [30.0, 200.0, 1000.0])
def test_a_still_window_peaks_at_255_at_any_rate(rate_hz):
    assert gaze_map([(500, 500)] * round(0.6 * rate_hz), rate_hz).max() >= 254


def test_one_stray_sample_is_faint():
    assert gaze_map([(500, 500)]).max() == 2


def test_lost_and_absurd_gaze_leaves_it_blank():
    assert not gaze_map([(np.nan, np.nan), (np.inf, 3), (1e30, -1e30)]).any()
