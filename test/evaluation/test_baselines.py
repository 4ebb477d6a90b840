import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.scorers import gazeemd
from girsdf_ros.lab.evaluation.entries import BASELINES
from test.scenes import BOTTLE, CUP, LOST, NOTHING, commits, intentions_of, write_table_recording
from tools.lund import kappas

each_baseline = pytest.mark.parametrize("model", BASELINES)
points = st.tuples(st.floats(0, 1600), st.floats(0, 1200))


def run(folder, model, looks, settings=None, **recording):
    overrides = {"gaze_yolo.model": model, "fusion.fusion": "none", **(settings or {})}
    return intentions_of(write_table_recording(folder, looks, **recording), overrides)


def times_on(intentions, label):
    return [intention.time for intention in intentions if intention.label == label]


@given(st.lists(st.tuples(points, points), min_size=1, max_size=4), st.lists(points, min_size=1))
def test_the_distance_agrees_with_scipys(corners, gaze):
    boxes, xy = np.sort(corners, axis=1).reshape(-1, 4), np.array(gaze)
    for box, distance in zip(boxes, gazeemd.distances(boxes, xy), strict=True):
        actual = np.linalg.norm(xy - (box[:2] + box[2:]) / 2, axis=1)
        hypothetical = np.linalg.norm(gazeemd.HYPOTHETICAL * (box[2:] - box[:2]), axis=1)
        assert distance == pytest.approx(wasserstein_distance(actual, hypothetical), abs=1e-6)


@each_baseline
@pytest.mark.parametrize("rate_hz", [20, 200])
def test_a_long_look_commits_once_and_a_short_one_only_names(tmp_path, model, rate_hz):
    looks = [(NOTHING, 1), (BOTTLE, 1.2), (CUP, 4), (NOTHING, 1)]
    intentions = run(tmp_path, model, looks, rate_hz=rate_hz)
    assert list(dict.fromkeys(i.label for i in intentions)) == ["", "bottle", "cup"]
    assert intentions[-1].label == ""
    assert commits(intentions) == ["cup"]


@each_baseline
def test_lost_gaze_never_finishes_a_commit(tmp_path, model):
    longest = {"gaze_yolo.look_exit_s": 2, "gaze_yolo.look_s": 2, "gaze_alignment.window_s": 2}
    intentions = run(tmp_path, model, [(CUP, 2.5), (LOST, 4)], longest)
    assert times_on(intentions, "cup")
    assert not commits(intentions)


@each_baseline
def test_gaze_on_the_border_of_two_objects_does_not_commit(tmp_path, model):
    twins = {1: ("cup", (400, 400, 500, 500)), 2: ("bowl", (500, 400, 600, 500))}
    assert not commits(run(tmp_path, model, [((499, 450), 6)], objects=twins, noise_px=0.2))


@each_baseline
@pytest.mark.parametrize(
    ("point", "label"), [((500, 500), "apple"), ((538, 538), "apple"), ((420, 430), "bowl")]
)
def test_a_small_object_in_front_of_a_large_one_can_be_chosen(tmp_path, model, point, label):
    nested = {1: ("bowl", (380, 380, 620, 620)), 2: ("apple", (460, 460, 540, 540))}
    assert run(tmp_path, model, [(point, 1)], objects=nested, noise_px=0.2)[-1].label == label


@pytest.mark.parametrize(
    ("model", "label"), [("gazeemd", "cup"), ("fixation", ""), ("hitscan", "")]
)
def test_only_gazeemd_forgives_gaze_that_drifts_just_off_the_box(tmp_path, model, label):
    assert run(tmp_path, model, [((335, 570), 1)])[-1].label == label


@pytest.mark.parametrize("model", ["fixation", "hitscan"])
@pytest.mark.parametrize("look_s", [0.09, 1, 2])
@pytest.mark.parametrize("rate_hz", [60, 200])
def test_a_look_starts_after_its_event_length_at_any_rate(tmp_path, model, look_s, rate_hz):
    settings = {"gaze_yolo.look_s": look_s, "gaze_alignment.window_s": 2}
    intentions = run(tmp_path, model, [(NOTHING, 1), (CUP, 2.2)], settings, rate_hz=rate_hz)
    assert times_on(intentions, "cup")[0] == pytest.approx(1 + look_s, abs=0.04)


def test_hitscan_outlasts_a_glance_away_and_ends_after_the_papers_17_samples(tmp_path):
    looks = [(CUP, 1), (NOTHING, 16 / 60), (CUP, 14 / 60), (NOTHING, 1)]
    times = times_on(run(tmp_path, "hitscan", looks, rate_hz=60), "cup")
    assert np.diff(times).max() < 0.04
    assert times[-1] == pytest.approx(1.5 + 16 / 60, abs=0.04)


def test_one_miss_starts_hitscans_run_again(tmp_path):
    assert not times_on(run(tmp_path, "hitscan", [(CUP, 0.5), (NOTHING, 0.005)] * 4), "cup")


@pytest.mark.parametrize(("step", "label"), [((36, 0), "cup"), ((31, 31), ""), ((44, 0), "")])
def test_a_fixation_is_at_most_three_degrees_across(tmp_path, step, label):
    looks = [(CUP, 0.1), (np.add(CUP, step), 0.1)] * 5
    assert run(tmp_path, "fixation", looks, noise_px=0)[-1].label == label


@pytest.mark.parametrize(
    ("thresholds", "label"), [("", ""), ("Cup=12", "cup"), ("bowl=12", ""), ("*=inf", "cup")]
)
def test_a_fitted_threshold_applies_to_its_label(tmp_path, thresholds, label):
    settings = {"gaze_yolo.emd_thresholds": thresholds}
    assert run(tmp_path, "gazeemd", [((90, 570), 1)], settings)[-1].label == label


@pytest.mark.parametrize("text", ["cup", "3", "cup=big", "cup=-1", "cup=nan", "cup=3,5"])
def test_malformed_thresholds_are_refused(text):
    with pytest.raises(UserError, match="emd_thresholds"):
        gazeemd.read_thresholds(text)


def test_a_look_longer_than_the_gaze_that_is_kept_is_refused(tmp_path):
    settings = {"gaze_yolo.look_s": 2, "gaze_alignment.window_s": 1}
    with pytest.raises(UserError, match="window_s to 2"):
        run(tmp_path, "gazeemd", [(CUP, 1)], settings)


def test_idt_agrees_with_the_lund_coders_less_than_they_do_with_each_other(real_data):
    table = kappas(real_data / "lund2013")
    assert table["Coder RA"][0] == pytest.approx(0.84, abs=0.01)
    assert table["I-DT 3°, whole fixations"] == pytest.approx((0.39, 0.33), abs=0.01)
    assert table["I-DT 1°, whole fixations"] == pytest.approx((0.63, 0.56), abs=0.01)
