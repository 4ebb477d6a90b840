"""The search for hands and people, with the real detector, and on real video where there is any."""

import shutil
import threading
from itertools import islice

import numpy as np
import pytest

from girsdf_ros.arm import people_watch as people
from girsdf_ros.arm.limits import OBSTACLES_LOST_S, PEOPLE_UNSEEN_S
from girsdf_ros.arm.people_watch import PeopleWatch
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import AlignedGaze, FrameInfo, Gaze, HeadMotion, ScoredObjects
from girsdf_ros.intention.objects.detectors.detector import Detections
from test.scenes import steps_of, write_gaze

SETTINGS = load_settings().gaze_yolo


def test_real_hands_are_found_where_gaze_is_not_and_the_bare_table_has_none(real_data, tmp_path):
    write_gaze(tmp_path, [((316, 330), 14)])
    shutil.copy(real_data / "bottles" / "bottle-detection.mp4", tmp_path / "scene.mp4")
    watch, found = PeopleWatch(SETTINGS, realtime=False), []
    for step in islice(steps_of(tmp_path), 400):
        others = watch.other_objects(step.scene.image, step.gaze_map.aligned, step.scored)
        found.append(bool(others) and any(item.label == "person" for item in others.objects))
    # Model-labelled: a hand is in the picture in frames 180 to 198 and 360 to 396, and not between.
    assert np.mean(found[180:199]) > 0.5
    assert np.mean(found[360:397]) > 0.5
    assert not any(found[230:325])


class Held:
    """A detector that sees one hand, and that can be kept from answering."""

    labels = ("hand", "cup")

    def __init__(self):
        self.runs, self.answers = 0, threading.Event()
        self.answers.set()

    def __call__(self, image, min_score):
        self.runs += 1
        self.answers.wait(30)
        boxes = np.array([[10.0, 20, 30, 40], [50, 50, 60, 60]])
        return Detections(boxes, np.ones(2), self.labels)


@pytest.fixture
def detector(monkeypatch):
    held = Held()
    monkeypatch.setattr(people, "open_detector", lambda *_: held)
    yield held
    held.answers.set()


def ask(watch, frame, brightness=0, shift_px=0.0):
    info = FrameInfo(frame / 30, 400, 400, 300.0)
    turn = np.array([[1, 0, shift_px], [0, 1, 0], [0, 0, 1]])
    motion = HeadMotion(info.time - np.array([1 / 30, 0]), np.array([turn, np.eye(3)]))
    image = np.full((100, 100, 3), brightness, np.uint8)
    aligned = AlignedGaze(info, Gaze(), 200.0, 0.6, motion)
    return watch.other_objects(image, aligned, ScoredObjects(info, (), True))


def test_nothing_is_listed_before_the_first_search_and_a_box_follows_the_head(detector):
    watch = PeopleWatch(SETTINGS, realtime=False)
    assert ask(watch, 0) is None
    (hand,) = ask(watch, 1, shift_px=8).objects
    assert (hand.label, hand.box) == ("person", (48, 80, 128, 160))


@pytest.mark.parametrize(("changes", "runs"), [(False, 2), (True, 12)])
def test_a_changing_picture_is_searched_four_times_a_second(detector, changes, runs):
    watch = PeopleWatch(SETTINGS, realtime=False)
    assert all([ask(watch, frame, frame * 25 % 256 * changes) for frame in range(95)][1:])
    assert detector.runs == runs


def test_the_list_ends_in_time_when_the_search_does_not_keep_up(detector):
    watch = PeopleWatch(SETTINGS, realtime=True)
    while not ask(watch, 0):
        pass
    detector.answers.clear()
    listed = [bool(ask(watch, frame, brightness=100)) for frame in range(1, 60)]
    assert listed.index(False) / 30 + OBSTACLES_LOST_S == pytest.approx(PEOPLE_UNSEEN_S, abs=0.04)


def test_a_detector_that_knows_no_people_is_helped_by_one_that_does(monkeypatch):
    own, default = Held(), Held()
    own.labels = ("mug", "tin")
    monkeypatch.setattr(people, "open_detector", lambda name, _: own if "." in name else default)
    watch = PeopleWatch(load_settings({"gaze_yolo.detector": "own.onnx"}).gaze_yolo, False)
    assert [ask(watch, frame) for frame in range(2)][-1].objects
    assert (own.runs, default.runs) == (0, 1)
