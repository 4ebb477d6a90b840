from dataclasses import astuple

import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.sources.recordings import open_recording
from test.recordings import layouts


def intentions(folder):
    # Fewer detector runs than by default keep the test quick.
    settings = load_settings({"gaze_yolo.detect_period_s": 1.0})
    return [step.intention for step in run_recording(open_recording(folder), settings)]


@pytest.fixture(scope="module")
def original(real_data):
    return intentions(real_data / "neon-native")


@pytest.mark.parametrize("lay_out", layouts.LAYOUTS)
def test_a_real_clip_gives_the_same_intentions_in_every_format(
    lay_out, original, real_data, tmp_path
):
    assert "cell phone" in {intention.label for intention in original}
    copy = intentions(lay_out(layouts.neon_clip(real_data / "neon-native"), tmp_path))
    for ours, theirs in zip(copy, original, strict=True):
        for value, expected in zip(astuple(ours), astuple(theirs), strict=True):
            assert value == pytest.approx(expected, abs=1e-3)


def test_a_real_player_export_runs(real_data):
    times = [intention.time for intention in intentions(real_data / "invisible-player-export")]
    assert (len(times), times[0], times[-1]) == pytest.approx((58, 0, 1.900518))
