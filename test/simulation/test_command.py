import numpy as np
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.records import Action
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.labelling.motion import aligned_frames
from girsdf_ros.sim.trials import SimulatedTrial
from girsdf_ros.sources.recordings import find_recordings
from test.graph import girsdf


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    done = girsdf("simulate", "--out", out, "--subjects", 1, "--trials", 3, "--seed", 5)
    assert done.returncode == 0, done.stderr
    return out


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_three_trials_are_labelled_plain_recordings_of_each_action(made):
    recordings = find_recordings(made)
    assert [each.name for each in recordings] == [f"sim5-s00-t00{n}" for n in range(3)]
    assert {Labels(each).trials()[0].action for each in recordings} == set(Action)
    for recording in recordings:
        labels, first = Labels(recording), next(recording.frames())
        (trial,), scenes = labels.trials(), list(labels.objects())
        assert (first.picture.width, first.picture.height) == (1088, 1080)
        assert labels.subject() == "sim5-s00"
        assert len(scenes) == recording.frame_count == 90
        assert trial.object_id in [-1, *(item.id for item in scenes[0][1])]


def test_boxes_move_as_the_picture_does(made):
    recording = find_recordings(made)[0]
    boxes = np.array([[item.box for item in objects] for _, objects in Labels(recording).objects()])
    assert np.abs(boxes[15:] - boxes[:-15]).max() > 20
    for number, aligned in enumerate(aligned_frames(recording, load_settings())):
        if number >= 15:
            seen = warp_boxes(boxes[number - 15], aligned.motion.since((number - 15) / 30))
            assert np.abs(seen - boxes[number]).mean() < 4


def test_a_seed_gives_the_same_bytes_whatever_else_is_made_with_it(made, tmp_path):
    trial = SimulatedTrial(seed=5, subject=0, number=1)
    trial.write(tmp_path)
    assert contents(tmp_path / trial.name) == contents(made / trial.name)


def test_an_existing_recording_is_never_replaced(tmp_path):
    (mine := tmp_path / "sim0-s01-t002").mkdir()
    done = girsdf("simulate", "--out", tmp_path)
    assert done.returncode == 1
    assert "exists already" in done.stderr
    assert list(tmp_path.iterdir()) == [mine]


def test_a_place_that_cannot_be_written_is_named_in_one_line(tmp_path):
    (file := tmp_path / "notes").touch()
    done = girsdf("simulate", "--out", file, "--trials", 50)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "Cannot write" in line
