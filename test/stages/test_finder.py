"""When the detector runs, with a detector of coloured squares in place of a network."""

import av
import cv2
import numpy as np
import pytest

from girsdf_ros.core.camera import guessed_camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.networks.inference import CPU, CUDA
from girsdf_ros.core.records import Gaze
from girsdf_ros.intention.objects import detectors
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.source import Frame
from test.scenes import commits, texture

SIDE, MIDDLE = 416, 208
TABLE = texture(SIDE, SIDE) // 8 + 170
COLOURS = {"apple": (0, 0, 230), "orange": (0, 117, 0)}
"""The same in grey."""


class Squares:
    labels, provider, calls = tuple(COLOURS), CPU, 0
    unsure_calls = 0

    def __call__(self, image, min_score):
        self.calls += 1
        boxes, labels = [], []
        for label, colour in COLOURS.items():
            near = np.abs(image.astype(np.int16) - colour).max(axis=2) < 25
            x, y, width, height = cv2.boundingRect(near.astype(np.uint8))
            if width:
                boxes.append((x, y, x + width, y + height))
                labels.append(label)
        scores = np.full(len(boxes), 0.9 if self.calls > self.unsure_calls else 0.4)
        return Detections(np.array(boxes, float).reshape(-1, 4), scores, labels)


class Stare(Recording):
    """At the middle of what `picture` gives for each time."""

    frame_count = None

    def __init__(self, picture, seconds):
        self._picture, self._seconds = picture, seconds

    @staticmethod
    def recognises(path):
        return False

    def frames(self):
        for time in np.arange(round(30 * self._seconds)) / 30:
            picture = av.VideoFrame.from_ndarray(self._picture(time), "bgr24")
            yield Frame(time, guessed_camera(picture.width, picture.height), picture)

    def gaze(self):
        times = np.arange(0, self._seconds, 0.01)
        yield Gaze(times, np.full((len(times), 2), float(MIDDLE)))


def table(label=None, half=10, at=MIDDLE):
    image = TABLE.copy()
    if label:
        image[at - half : at + half, at - half : at + half] = COLOURS[label]
    return image


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    detector = Squares()
    monkeypatch.setitem(detectors.NAMED_DETECTORS, "squares", lambda _: detector)
    yield detector
    detectors.open_detector.cache_clear()


def stare(picture, seconds, zoom=2.0):
    settings = load_settings({"gaze_yolo.detector": "squares", "eye_tracker.zoom": zoom})
    return list(run_recording(Stare(picture, seconds), settings))


@pytest.mark.parametrize("zoom", [2.0, 1.0])
def test_a_still_scene_is_seldom_detected_and_its_commit_never_lapses(detector, zoom):
    intentions = [step.intention for step in stare(lambda _: table("apple"), 10, zoom)]
    assert detector.calls <= 9
    assert all(intention.committed for intention in intentions if intention.time > 3.3)


@pytest.mark.parametrize("at", [0.04, 0.37, 0.7, 1.21, 2.37])
@pytest.mark.parametrize(("half", "zoom"), [(8, 2.0), (8, 1.0), (120, 2.0)])
def test_a_new_object_under_the_gaze_is_the_target_within_0_7_s(at, half, zoom):
    steps = stare(lambda time: table("apple" if time >= at else None, half), at + 0.7, zoom)
    assert steps[-1].intention.label == "apple"


def test_what_the_detector_is_unsure_of_under_the_gaze_gets_more_tries(detector):
    detector.unsure_calls = 3
    assert stare(lambda _: table("apple"), 1.8)[-1].intention.label == "apple"


def test_an_object_that_appears_away_from_the_gaze_is_found():
    steps = stare(lambda time: table("apple" if time > 0.1 else None, at=40), 2.4)
    assert [item.label for item in steps[-1].scored.objects] == ["apple"]


@pytest.mark.parametrize(("then", "expected"), [(None, []), ("orange", ["orange"])])
def test_an_object_that_is_taken_or_swapped_late_in_a_look_is_not_grasped(then, expected):
    steps = stare(lambda time: table("apple" if time < 2.4 else then), 6.5)
    assert commits([step.intention for step in steps]) == expected


@pytest.mark.parametrize("frame", range(58, 82))
def test_a_swap_never_finishes_the_old_objects_commit_whichever_frame_it_falls_on(detector, frame):
    steps = stare(lambda time: table("apple" if time * 30 < frame - 0.5 else "orange"), 3.4)
    assert not any(s.intention.committed and s.intention.label == "apple" for s in steps[frame:])


def test_on_a_gpu_every_frame_is_detected(detector):
    detector.provider = CUDA
    steps = stare(lambda _: table("apple"), 1)
    assert detector.calls >= len(steps) - 1
    assert steps[-1].intention.label == "apple"


def test_blank_frames_and_a_new_resolution_only_interrupt_it():
    def picture(time):
        image = table("apple") * (not 1 < time < 1.5)
        return image if time < 3 else cv2.copyMakeBorder(image, 0, 64, 0, 224, cv2.BORDER_REPLICATE)

    steps = stare(picture, 4)
    assert not any(item.held for step in steps[35:44] for item in step.scored.objects)
    assert [steps[frame].intention.label for frame in (29, 89, -1)] == ["apple"] * 3
    assert steps[-1].intention.box == pytest.approx((198, 198, 218, 218), abs=3)


def test_offline_results_repeat_exactly():
    def intentions():
        steps = stare(lambda time: np.roll(table("apple"), int(12 * time), axis=1), 2)
        return [step.intention for step in steps]

    assert intentions() == intentions()
