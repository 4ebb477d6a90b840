"""When a trained Gaze-YOLO runs its network, and what the frames between get."""

from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.networks.inference import CPU, CUDA
from girsdf_ros.core.records import AlignedGaze, FrameInfo, Gaze, GazeMap, HeadMotion, Scene
from girsdf_ros.intention.gaze_yolo import trained
from girsdf_ros.intention.gaze_yolo.network import ScoredDetections
from girsdf_ros.intention.model_card import GAZE_YOLO, Card
from girsdf_ros.intention.objects.detectors.detector import Detections

CARD = Card(GAZE_YOLO, ("cup", "can"), 256, 2.0, 0.6)
BOXES = np.array([[150.0, 100, 190, 140], [20, 100, 60, 140]])
"""The cup's and the can's; not in the order of their ids."""
ON_CUP, ON_CAN, LOST = (170, 120), (40, 120), (np.nan, np.nan)


class Rig:
    """Stands in for the network, and feeds the model at 30 Hz."""

    card = CARD

    def __init__(self, monkeypatch, provider=CPU):
        self.provider, self.frame, self.runs = provider, -1, []
        self.shown, self.view = [0, 1], np.array([0.9, 0.0])
        monkeypatch.setattr(trained, "GazeYoloNetwork", lambda *_: self)
        self.model = trained.TrainedModel(replace(load_settings().gaze_yolo, model="m.onnx"))

    def __call__(self, *_):
        self.runs.append(self.frame)
        found = Detections(BOXES, np.ones(2), CARD.classes)[self.shown]
        return ScoredDetections(found, self.view[self.shown], self.view[self.shown] / 2)

    def step(self, frames=1, gaze=ON_CUP, shift=0, epoch=0):
        for _ in range(frames):
            self.frame += 1
            now, image = self.frame / 30, np.zeros((256, 256, 3), np.uint8)
            info = FrameInfo(now, 256, 256, 200, epoch=epoch)
            samples = Gaze(now - np.arange(10)[::-1] / 200, np.tile(gaze, (10, 1)).astype(float))
            turn = np.array([[1.0, 0, shift], [0, 1, 0], [0, 0, 1]])
            motion = HeadMotion(np.array([now - 1 / 30, now]), np.array([turn, np.eye(3)]))
            aligned = AlignedGaze(info, samples, 200, CARD.window_s, motion)
            gaze_map = GazeMap(aligned, image[..., 0], CARD.sigma_deg)
            scored = self.model.step(Scene(info, image, samples, 200), gaze_map)
        return {item.label: item for item in scored.objects}


@pytest.fixture
def resting(monkeypatch):
    """Frames 2 and 3 are next, and are to be left out."""
    rig = Rig(monkeypatch)
    rig.step(2)
    return rig


def test_a_steady_look_takes_every_third_frame_and_keeps_its_scores(resting):
    objects = resting.step(8)
    assert resting.runs == [0, 1, 4, 7]
    assert (objects["cup"].view, objects["cup"].grasp, objects["cup"].held) == (0.9, 0.45, True)
    assert (objects["can"].view, objects["can"].held) == (0, False)


def test_on_a_gpu_it_takes_every_frame(monkeypatch):
    rig = Rig(monkeypatch, CUDA)
    rig.step(6)
    assert rig.runs == list(range(6))


def test_boxes_follow_the_head_meanwhile(resting):
    assert resting.step(shift=5)["cup"].box == (155, 100, 195, 140)
    assert resting.runs == [0, 1]


@pytest.mark.parametrize("gaze", [ON_CAN, LOST])
def test_gaze_that_leaves_an_object_lets_go_of_it_and_wakes_the_network_at_once(resting, gaze):
    assert not resting.step(gaze=gaze)["cup"].held
    assert resting.runs == [0, 1, 2]


def test_it_takes_every_frame_while_scores_move(resting):
    for view in (0.9, 0.9, 0.7, 0.5, 0.3):
        resting.view[0] = view
        assert resting.step()["cup"].view == view
    assert resting.runs == [0, 1, 4, 5, 6]


def test_an_object_that_is_taken_is_not_held_from_the_third_frame_and_gone_at_the_fourth(resting):
    resting.shown = [1]
    assert not resting.step(3)["cup"].held
    assert "cup" not in resting.step()


def test_an_object_that_flickers_far_from_gaze_does_not_keep_it_awake(resting):
    for frame in range(9):
        resting.shown = [0, 1][: 1 + frame % 2]
        resting.step()
    assert resting.runs == [0, 1, 4, 7, 10]


def test_a_new_stream_is_looked_at_at_once(resting):
    resting.step(gaze=LOST)
    assert set(resting.step(gaze=LOST, epoch=1)) == {"cup", "can"}
    assert resting.runs == [0, 1, 2, 3]
