from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.manipulator.stage import NewCommits
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Action, Intention, SceneObject, ScoredObjects
from girsdf_ros.core.remote_clock import RemoteClock
from girsdf_ros.intention.fusion import hmm
from girsdf_ros.intention.fusion.stage import Fusion
from test.scenes import commits, info


def scored(time, target, objects=3, fresh=True, **frame):
    """`target` is looked at and wanted."""
    items = tuple(
        SceneObject(n, f"thing {n}", (0, 0, 9, 9), *((0.9, 0.9, True) if n == target else ()))
        for n in range(objects)
    )
    return ScoredObjects(info(time, **frame), items, fresh)


def fuse(frames, fusion="hmm"):
    stage = Fusion(load_settings({"fusion.fusion": fusion}).fusion)
    return [stage.step(frame) for frame in frames]


def test_the_viterbi_step_matches_a_hand_worked_case():
    transitions = np.array([[0.8, 0.05, 0.15], [0.05, 0.8, 0.15], [0.2, 0.2, 0.6]])
    # Eq. 11: 0.5 * 0.145, 0.4 * 0.595 and 0.1 * 0.28, so Eq. 12 picks state 1, not state 0.
    # Eq. 13: 0.4 * (0.05 * 0.1, 0.8 * 0.7, 0.15 * 0.2) = (0.002, 0.224, 0.012), in all 0.238.
    present = hmm.viterbi_step(np.array([0.5, 0.4, 0.1]), transitions, np.array([0.1, 0.7, 0.2]))
    assert present == pytest.approx([2 / 238, 224 / 238, 12 / 238])


def test_gaze_that_neighbours_share_is_not_a_look_at_nothing():
    assert hmm.with_none([0.7]) == pytest.approx([0.7, 0.3])
    assert hmm.with_none([0.2, 0.2, 0.4]) == pytest.approx([0.4, 0.4, 0.8, 0.2])


@pytest.mark.parametrize("objects", [2, 3, 10, 100])
def test_transitions_follow_the_papers_rules(objects):
    matrix = hmm.target_transitions(objects)
    stay, switch, to_none, from_none = matrix[0, 0], matrix[0, 1], matrix[0, -1], matrix[-1, 0]
    assert matrix.sum(axis=1) == pytest.approx(1)
    assert np.diag(matrix)[:-1] == pytest.approx(stay)
    assert stay > matrix[-1, -1] > from_none > switch
    assert stay > to_none > switch


@pytest.mark.parametrize("objects", [2, 10, 100])
@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_it_follows_a_switch_within_300_ms(objects, rate_hz):
    times = np.arange(2 * rate_hz) / rate_hz
    intentions = fuse(scored(time, int(time >= 1), objects) for time in times)
    assert {i.object_id for i in intentions if i.time < 1} == {0}
    assert {i.object_id for i in intentions if i.time >= 1.25} == {1}


def test_it_rides_out_a_blink():
    blink = range(30, 39)
    frames = (scored(n / 30, None if n in blink else 0, fresh=n not in blink) for n in range(60))
    assert {(i.object_id, i.action) for i in fuse(frames)} == {(0, Action.GRASP)}


@pytest.mark.parametrize(("fusion", "named"), [("hmm", {0}), ("none", {0, 1})])
def test_two_wrong_frames_change_the_target_only_without_fusion(fusion, named):
    frames = (scored(n / 30, int(n in (30, 31))) for n in range(60))
    assert {i.object_id for i in fuse(frames, fusion)} == named


def test_an_object_that_has_gone_is_not_named():
    frames = [scored(n / 30, 2) for n in range(30)] + [scored(1.0, None, objects=2)]
    assert fuse(frames)[-1].object_id == -1


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_a_commit_takes_two_seconds_at_any_frame_rate(rate_hz):
    intentions = fuse(scored(n / rate_hz, 0) for n in range(3 * rate_hz))
    first = next(i.time for i in intentions if i.committed)
    assert first == pytest.approx(2.0, abs=1.01 / rate_hz)


@pytest.mark.parametrize(
    "second_pass",
    [
        lambda n: scored(n / 30, 0),
        lambda n: scored(1.5 + n / 30, 0, epoch=1),
        lambda n: scored(2.5 + n / 30, 0),
    ],
    ids=["time jumps back", "the source restarts", "input stalls"],
)
def test_a_break_in_the_input_clears_a_commit_under_way(second_pass):
    intentions = fuse([scored(n / 30, 0) for n in range(45)] + [second_pass(n) for n in range(45)])
    assert intentions[45].commit_progress == 0
    assert commits(intentions) == []


def test_an_interruption_ends_a_commit_until_it_is_earned_again_under_the_same_id():
    stage = Fusion(load_settings().fusion)
    before = [stage.step(scored(n / 30, 0)) for n in range(70)]
    stage.interrupt()
    after = [stage.step(scored(n / 30, 0)) for n in range(70, 140)]
    assert before[-1].commit_id == after[-1].commit_id == 1
    assert commits(after[:58]) == []


def test_repeating_one_frame_never_commits():
    assert commits(fuse(scored(1.0, 0) for _ in range(200))) == []


def test_commit_ids_are_not_reused_after_time_jumps_back():
    assert len(commits(fuse([scored(n / 30, 0) for n in range(90)] * 2))) == 2


def test_the_manipulator_acts_once_on_each_commit():
    is_new = NewCommits()
    acted = [is_new(Intention(0.0, commit_id=n)) for n in (0, 5, 5, 0, 5, 6, 6)]
    assert acted == [False, True, False, False, False, True, False]


def answer(clock, asked, there_s, back_s, ahead_s, steady_ahead_s=-500.0):
    """A round trip to a machine whose stamps are `ahead_s` from our steady clock."""
    moment = asked + there_s
    clock.hear(asked, moment + back_s, moment + steady_ahead_s, moment + ahead_s)


@pytest.mark.parametrize(("there_s", "back_s"), [(0.001, 0.001), (2, 0.001), (0.001, 2), (2, 2)])
@pytest.mark.parametrize("step_s", [0, 1.5, -1.5, 3600, -3600])
def test_a_remote_clock_is_followed_through_a_step_even_once_the_link_is_slow(
    there_s, back_s, step_s
):
    clock = RemoteClock()
    answer(clock, 10, 0.001, 0.001, ahead_s=77)
    answer(clock, 11, there_s, back_s, ahead_s=77 + step_s)
    assert 0 <= clock.latest(16) - (16 + 77 + step_s) < 0.01


def test_over_a_link_that_was_always_slow_frames_never_seem_younger_than_they_are():
    clock = RemoteClock()
    answer(clock, 10, 0.3, 2.0, ahead_s=0)
    assert clock.latest(13) == pytest.approx(13.3, abs=0.01)


@pytest.mark.parametrize("steady_ahead_s", [-9000, 9000])
def test_a_remote_clock_survives_a_reboot_or_sleep_and_ignores_an_overtaken_answer(steady_ahead_s):
    clock = RemoteClock()
    answer(clock, 10, 0.001, 0.001, ahead_s=77)
    answer(clock, 12, 0.001, 0.001, 5, steady_ahead_s)
    answer(clock, 11, 0.001, 3, ahead_s=77)
    assert clock.latest(15) == pytest.approx(20, abs=0.01)


def test_one_grasp_score_of_zero_starts_the_count_again_however_the_fusion_smooths_it():
    frames = [scored(n / 30, 0) for n in range(120)]
    frames[50] = replace(frames[50], objects=(replace(frames[50].objects[0], grasp=0.0),))
    intentions = fuse(frames)
    assert intentions[50].action is Action.GRASP
    assert next(i.time for i in intentions if i.committed) == pytest.approx(110 / 30, abs=0.04)
