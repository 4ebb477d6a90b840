from collections import Counter

import numpy as np
import pytest

from girsdf_ros.core.geometry import areas, clip_boxes
from girsdf_ros.core.records import Action
from girsdf_ros.sim.table.camera import EYE, SCENE_CAMERA, bearing_deg
from girsdf_ros.sim.table.layout import KINDS, lay_table
from girsdf_ros.sim.trials import FRAME_TIMES, SimulatedTrial
from girsdf_ros.sim.wearer.behaviour import Subject, move_eyes, move_head, track
from girsdf_ros.sim.wearer.eyes import head_at

STEADY = Subject(np.zeros(2), pace=1, unsteadiness=1)
SETTLED = slice(160, None)


@pytest.fixture(scope="module")
def tables():
    return [lay_table(np.random.default_rng(seed)) for seed in range(12)]


def looks(tables, action):
    rng = np.random.default_rng(0)
    for table in tables:
        for target in table:
            yield table, target, move_eyes(STEADY, table, target, action, rng)[SETTLED]


def share_on(thing, eyes, margin_deg):
    outline = bearing_deg(thing.points)
    nearest = eyes.clip(outline.min(axis=0), outline.max(axis=0))
    return np.mean(np.linalg.norm(eyes - nearest, axis=1) <= margin_deg)


def test_only_gaze_depends_on_the_label():
    none, view, grasp = (SimulatedTrial(1, 2, 3).perform(action) for action in Action)
    assert view.trial.object_id == grasp.trial.object_id
    for other in (none, view):
        assert other.trial.end == grasp.trial.end
        assert np.array_equal(other.head_deg, grasp.head_deg)
        for ours, theirs in zip(other.table, grasp.table, strict=True):
            assert np.array_equal(ours.points, theirs.points)
        assert np.array_equal(np.isnan(other.gaze_px), np.isnan(grasp.gaze_px))
        assert not np.allclose(other.gaze_px, grasp.gaze_px, equal_nan=True)


def test_actions_are_balanced_and_shuffled():
    actions = [SimulatedTrial(0, 0, number).action for number in range(100)]
    assert Counter(actions) == {Action.GRASP: 40, Action.VIEW: 40, Action.NONE: 20}
    assert set(actions[::5]) == set(Action)


def test_subjects_of_different_seeds_never_share_a_name():
    trials = [SimulatedTrial(seed, subject, 0) for seed in range(12) for subject in range(100)]
    assert len({trial.subject_name for trial in trials}) == len(trials)


def test_all_ten_kinds_appear_and_stay_in_view(tables):
    assert {thing.label for table in tables for thing in table} == set(KINDS)
    assert len(KINDS) == 10
    for seed, table in enumerate(tables):
        heads = head_at(FRAME_TIMES[::10], move_head(np.random.default_rng(seed))).as_matrix()
        boxes = np.array([SCENE_CAMERA.bounds((t.points - EYE) @ h) for t in table for h in heads])
        assert (areas(clip_boxes(boxes, 1088, 1080)) > 0.9 * areas(boxes)).all()


@pytest.mark.parametrize("action", [Action.GRASP, Action.VIEW])
def test_the_eyes_stay_on_the_target(tables, action):
    assert min(share_on(target, eyes, 1.5) for _, target, eyes in looks(tables, action)) > 0.95


def test_without_a_target_the_eyes_only_pass_over_objects(tables):
    shares = [
        share_on(t, eyes, 1.5) for table, _, eyes in looks(tables, Action.NONE) for t in table
    ]
    assert max(shares) < 0.1


def test_a_grasp_is_tighter_than_a_view_but_not_always(tables):
    grasp, view = (
        np.concatenate([eyes[:360].reshape(3, 120, 2) for _, _, eyes in looks(tables, action)])
        .std(axis=1)
        .sum(axis=1)
        for action in (Action.GRASP, Action.VIEW)
    )
    best = max((np.mean(grasp < limit) + np.mean(view >= limit)) / 2 for limit in view)
    assert 0.8 < best < 0.98


def test_the_tracker_adds_its_subjects_offset_noise_and_blinks():
    rng, still = np.random.default_rng(0), np.zeros((600, 3))
    subject = Subject(np.array([1.0, -2.0]), pace=1, unsteadiness=1)
    pixels = np.array([track(subject, still[:, :2], still, rng) for _ in range(100)])
    errors = np.degrees((pixels - [544, 540]) / SCENE_CAMERA.focal_px)
    assert np.nanmean(errors, axis=(0, 1)) == pytest.approx([1, -2], abs=0.15)
    assert np.nanstd(errors, axis=1).mean() == pytest.approx(0.37, abs=0.03)
    assert 0.015 < np.isnan(errors).mean() < 0.06
