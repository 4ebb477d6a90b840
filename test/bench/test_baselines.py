from itertools import islice

import cv2
import numpy as np
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import AlignedGaze, FrameInfo, Gaze, HeadMotion, Scene
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.lab.bench.baselines import BASELINES, FullSizePairing
from girsdf_ros.lab.bench.clips import write_appearances
from girsdf_ros.lab.bench.nano import SIZE, NanoYolo
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.scaler import Scaler

each_baseline = pytest.mark.parametrize("baseline", BASELINES.values(), ids=list(BASELINES))


@pytest.fixture(scope="module")
def look_at_the_cup():
    pairing, scenes = FullSizePairing(load_settings().eye_tracker), []
    for index, (gaze, frame) in enumerate(islice(open_recording("demo").steps(), 183)):
        pairing.gaze.add_gaze(gaze)
        if index >= 180:
            scenes.append(pairing.pair(frame, frame.time))
    return scenes


@each_baseline
@pytest.mark.parametrize("model", ["pretrained", "gaze-yolo-demo"])
def test_a_baseline_names_the_object_that_is_looked_at(baseline, model, look_at_the_cup):
    settings = fit_to_models(load_settings({"gaze_yolo.model": model}))
    alignment, network = baseline.alignment(settings), baseline.network(settings, "")
    fusion = Fusion(settings.fusion)
    for scene in look_at_the_cup:
        gaze_map = baseline.draw_map(alignment.step(scene), settings)
        intention = fusion.step(network.step(scene, gaze_map))
    assert intention.label == "cup"
    x, y = np.nanmedian(gaze_map.aligned.gaze.xy, axis=0)
    assert intention.box[0] < x < intention.box[2]
    assert intention.box[1] < y < intention.box[3]


@each_baseline
def test_a_baseline_moves_old_gaze_with_the_scene_and_outlasts_a_blank_frame(
    baseline, look_at_the_cup
):
    image, gaze = look_at_the_cup[0].image, Gaze(np.array([0.0]), np.array([[500.0, 400.0]]))
    alignment = baseline.alignment(load_settings())
    moved = np.roll(image, (12, -30), axis=(0, 1))
    for number, picture in enumerate([image, moved, np.zeros_like(image)]):
        info = FrameInfo(number / 30, 1088, 1080, 766.0)
        aligned = alignment.step(Scene(info, picture, gaze, 200.0))
    assert aligned.gaze.xy[0] == pytest.approx((470, 412), abs=2)


@each_baseline
def test_a_baselines_gaze_map_is_nearly_ours(baseline):
    xy = np.random.default_rng(0).normal((600, 500), 15, (30, 2))
    xy[:2] = (np.nan, np.nan), (-500, 5000)
    info, still = FrameInfo(1.0, 1088, 1080, 766.0), HeadMotion(np.ones(1), np.eye(3)[None])
    aligned = AlignedGaze(info, Gaze(np.linspace(0.42, 1, 30), xy), 50.0, 0.6, still)
    settings = load_settings()
    ours = GazeMapper(settings.gaze_map).step(aligned).image
    theirs = cv2.resize(baseline.draw_map(aligned, settings).image, ours.shape[::-1])
    assert ours.max() > 150
    assert cv2.absdiff(ours, theirs).max() <= 4


def test_an_object_that_is_to_appear_is_there_from_its_onset_and_not_before(tmp_path):
    onset = write_appearances(tmp_path / "clip")[0]
    steps = islice(open_recording(tmp_path / "clip").steps(), round(onset.time_s * 30) + 1)
    *_, (_, before), (gaze, after) = steps
    detector, shrink = NanoYolo("cpu"), Scaler(SIZE)
    assert onset.label not in detector(shrink(before.picture), 0.5).labels
    assert onset.label in detector(shrink(after.picture), 0.5).labels
    assert ((gaze.xy > onset.box[:2]) & (gaze.xy < onset.box[2:])).all()
