"""Labels, the split, and what the network is shown."""

import json
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Action
from girsdf_ros.intention.gaze_yolo.network import network_input
from girsdf_ros.intention.model_card import BUNDLED, open_gaze_yolo
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.dataset.cases import Case, read_cases
from girsdf_ros.lab.training.augmentation import Augmenter
from girsdf_ros.lab.training.batches import unaugmented_batches
from girsdf_ros.lab.training.examples import Example, prepare
from girsdf_ros.lab.training.selection import check_labels, class_names, hold_out
from girsdf_ros.sources.recordings import find_recordings, open_recording
from girsdf_ros.sources.recordings.labels import Trial
from girsdf_ros.sources.scaler import Scaler

SETTINGS = load_settings({"gaze_yolo.model": BUNDLED})


@pytest.fixture
def copy(simulated, tmp_path):
    """A grasp trial's recording, free to change."""
    case = next(c for c in read_cases(find_recordings(simulated)) if c.trial.action is Action.GRASP)
    return shutil.copytree(case.path, tmp_path / "copy")


def edit(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def examples_in(folder):
    cases = read_cases([open_recording(folder)])
    return prepare(cases, fit_to_models(SETTINGS), folder.parent / "inputs")


def cases(subjects, trials=6):
    actions = [Action.GRASP, Action.VIEW]
    return [
        Case(Path(name), name, name, Trial(n, n + 1, 0, actions[n % 2]), "cup")
        for name in subjects
        for n in range(trials)
    ]


@pytest.mark.parametrize(
    ("file", "change", "named"),
    [
        ("trials.csv", lambda t: t[:0], "no trials"),
        ("objects.csv", lambda t: t[:0], "no boxes"),
        ("trials.csv", lambda t: t.assign(object_id=77), "object 77 has no box"),
        ("trials.csv", lambda t: pd.concat([t, t.assign(action="view")]), "overlap"),
        ("objects.csv", lambda t: t.assign(label=t.label.where(t.time < 1, "jug")), "is both"),
        ("objects.csv", lambda t: t.assign(x0=t.x0 + 2000, x1=t.x1 + 2000), "outside the picture"),
    ],
)
def test_missing_and_contradictory_labels_are_named(copy, file, change, named):
    check_labels([open_recording(copy)])
    edit(copy / file, change)
    with pytest.raises(UserError, match=f"{copy}.*{named}"):
        check_labels([open_recording(copy)])


def test_a_recording_without_video_is_named(copy):
    (copy / "scene.mp4").unlink()
    (copy / "recording.json").write_text(json.dumps({"width": 1088, "height": 1080}))
    with pytest.raises(UserError, match="no video"):
        check_labels([open_recording(copy)])


def test_a_trial_on_another_clock_is_named(copy):
    edit(copy / "trials.csv", lambda t: t.assign(start=100, end=103))
    with pytest.raises(UserError, match=r"trial at 100 s .* outside its video"):
        examples_in(copy)


def test_labels_that_differ_in_case_are_one_class(copy, tmp_path):
    other = shutil.copytree(copy, tmp_path / "other")
    edit(other / "objects.csv", lambda t: t.assign(label=t.label.str.upper()))
    alone = class_names(read_cases([open_recording(copy)]))
    assert class_names(read_cases([open_recording(copy), open_recording(other)])) == alone


def test_no_subject_is_on_both_sides_whatever_the_order():
    everyone = cases("abcdefghij")
    training, held_out = hold_out(everyone, "auto")
    assert (len(training), len(held_out)) == (48, 12)
    assert not {case.subject for case in training} & {case.subject for case in held_out}
    assert set(hold_out(everyone[::-1], "auto")[1]) == set(held_out)


def test_one_subject_is_split_by_whole_trials():
    training, held_out = hold_out(cases("a", trials=10), "auto")
    assert sorted(case.trial.start for case in training + held_out) == list(range(10))
    assert len(held_out) == 2


@pytest.mark.parametrize(
    ("given", "split", "named"),
    [
        (cases("a"), "subject", "One subject"),
        (cases(["a", "unnamed"]), "auto", "names no subject"),
        (cases("ab", trials=1), "auto", "both a grasp and a view"),
    ],
)
def test_a_split_that_would_mislead_is_refused(given, split, named):
    with pytest.raises(UserError, match=named):
        hold_out(given, split)


def test_training_sees_the_input_that_the_graph_makes(copy):
    card = open_gaze_yolo(BUNDLED, "cpu")[1]
    step = next(islice(run_recording(open_recording(copy), SETTINGS), 45, None))
    live = network_input(Scaler(card.size)(step.frame.picture), step.gaze_map.image, card.size)
    ((inputs, objects),) = unaugmented_batches(examples_in(copy)[15:16], card)
    difference = np.abs(inputs[0].numpy().astype(int) - live)
    assert live[..., 3].max() > 50
    assert difference[..., 3].max() <= 2
    assert difference[..., :3].mean() < 3
    assert objects[:, 6:].sum(0).tolist() == [1, 1, len(objects)]


def test_changed_labels_are_prepared_again(copy):
    assert {example.action for example in examples_in(copy)} == {None, Action.GRASP}
    edit(copy / "trials.csv", lambda t: t.assign(action="view"))
    assert {example.action for example in examples_in(copy)} == {None, Action.VIEW}


def test_boxes_of_one_time_follow_the_head_until_the_next(copy):
    dense = np.array([example.boxes for example in examples_in(copy)])
    edit(copy / "objects.csv", lambda t: t[t.time == 0])
    sparse = np.array([example.boxes for example in examples_in(copy)])
    assert np.abs(sparse - dense).mean() < np.abs(dense[0] - dense).mean() / 3


def test_augmentation_keeps_picture_boxes_and_gaze_together():
    picture = np.zeros((192, 256, 3), np.uint8)
    picture[80:110, 90:120, 1] = picture[80:110, 140:170, 1] = 200
    boxes = np.array([[90.0, 80, 120, 110], [140, 80, 170, 110]])
    jpeg, gaze = cv2.imencode(".jpg", picture)[1], np.full((100, 2), [105.0, 95.0])
    first = Example(jpeg, boxes, ["cup", "cup"], gaze, 200, 180, 0, Action.GRASP)
    augment = Augmenter([first, replace(first, action=Action.VIEW)])
    actions = set()
    for seed in range(60):
        square, moved = augment(first, 128, np.random.default_rng(seed))
        for x0, y0, x1, y1 in moved.boxes.round().astype(int):
            assert square[y0 + 2 : y1 - 2, x0 + 2 : x1 - 2, 1].min() > 100
        if moved.target >= 0 and len(moved.gaze):
            box, inside = moved.boxes[moved.target], moved.gaze[0].clip(0, 128)
            assert (box[:2] <= inside).all()
            assert (inside <= box[2:]).all()
            actions.add(moved.action)
    assert actions == {Action.GRASP, Action.VIEW}
