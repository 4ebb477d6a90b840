"""A count never passes to a twin, and no commit begins on what is hidden or being read.

A detector of red squares stands in for the networks, of the default model and of a trained one.
"""

import cv2
import numpy as np
import pytest

from girsdf_ros import api
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.networks.inference import CPU
from girsdf_ros.intention import pipeline
from girsdf_ros.intention.gaze_yolo import trained
from girsdf_ros.intention.gaze_yolo.network import ScoredDetections
from girsdf_ros.intention.model_card import GAZE_YOLO, Card
from girsdf_ros.intention.objects import detectors
from girsdf_ros.intention.objects.detectors.detector import Detections
from test.scenes import texture

SIDE, MIDDLE, APART = 416, 208, 120
RED, SKIN = (0, 0, 230), (120, 150, 205)
DUE_S = {"pretrained": 3.0, "hitscan": 3.0, "trained": 2.0}
"""When an undisturbed look commits, to within 0.2 s."""


class RedSquares:
    labels, provider = ("apple",), CPU

    def __call__(self, image, min_score):
        red = cv2.inRange(image, (0, 0, 205), (25, 25, 255))
        x, y, width, height, _ = cv2.connectedComponentsWithStats(red)[2][1:].T
        boxes = np.column_stack([x, y, x + width, y + height]).astype(float)
        return Detections(boxes, np.full(len(boxes), 0.9), ["apple"] * len(boxes))


class EagerNetwork:
    """Takes any look for a wish to grasp."""

    provider = CPU
    card = Card(GAZE_YOLO, ("apple",), SIDE, 1.87, 0.6)

    def __call__(self, image, gaze_map, min_score):
        found = RedSquares()(image, min_score)
        heat = [gaze_map[y0:y1, x0:x1].max() for x0, y0, x1, y1 in found.boxes.astype(int)]
        view = 0.95 * (np.array(heat) > 0.9 * gaze_map.max())
        return ScoredDetections(found, view, view)


@pytest.fixture(params=list(DUE_S))
def model(request, monkeypatch):
    monkeypatch.setitem(detectors.NAMED_DETECTORS, "squares", lambda _: RedSquares())
    if request.param == "trained":
        monkeypatch.setattr(trained, "GazeYoloNetwork", lambda *_: EagerNetwork())
        monkeypatch.setattr(pipeline, "open_model", lambda s, realtime: trained.TrainedModel(s))
    yield request.param
    detectors.open_detector.cache_clear()


def first_commit(model, picture, seconds, gaze=lambda time: 0.0, lost=(0, 0)):
    """Its time. `gaze` gives pixels right of the middle; the frames within `lost` never come."""
    times = [time for time in np.arange(round(30 * seconds)) / 30 if not lost[0] < time < lost[1]]
    samples = [(time, MIDDLE + gaze(time), MIDDLE) for time in np.arange(0, seconds, 0.01)]
    size = {"gaze_map.size": SIDE, "gaze_map.sigma_deg": EagerNetwork.card.sigma_deg}
    options = {"detector": "squares", "parameters": size}
    options["model"] = load_settings().gaze_yolo.model if model == "trained" else model
    results = api.run_frames(map(picture, times), times, samples, channels="bgr", **options)
    return next((r.intention.time for r in results if r.intention.committed), None)


def row_of_twins(background):
    world = background.copy()
    for x in range(MIDDLE - APART, world.shape[1], APART):
        world[MIDDLE - 20 : MIDDLE + 20, x - 20 : x + 20] = RED
    return world


TEXTURE = texture(SIDE, 5 * APART) // 4 + 150
WORLDS = {
    "textured": row_of_twins(TEXTURE),
    "bare": row_of_twins(np.full_like(TEXTURE, 180)),
    "tiled": row_of_twins(np.tile(TEXTURE[:, :APART], (1, 5, 1))),
}
STILL = WORLDS["textured"][:, :SIDE]


def eased(time, start, seconds):
    done = np.clip((time - start) / seconds, 0, 1)
    return APART * done * done * (3 - 2 * done)


@pytest.mark.parametrize("world", WORLDS.values(), ids=list(WORLDS))
@pytest.mark.parametrize(
    ("gap_s", "spoil"),
    [(0.1, None), (0.25, None), (0.15, np.zeros_like), (0.15, lambda i: cv2.blur(i, (APART, 3)))],
    ids=["briefly lost", "lost", "black", "blurred"],
)
def test_a_twin_inherits_nothing_across_a_turn_that_is_not_seen(model, world, gap_s, spoil):
    start = DUE_S[model] - 0.5

    def picture(time):
        image = world[:, round(eased(time, start, gap_s)) :][:, :SIDE]
        return spoil(image) if spoil and start < time < start + gap_s else image

    def gaze(time):
        return eased(time, start, 0.05) - eased(time, start, gap_s)

    lost = (0, 0) if spoil else (start + 0.01, start + gap_s)
    assert first_commit(model, picture, start + 4.2, gaze, lost) > start + gap_s + 2


def test_nor_when_gaze_shows_nothing_of_the_turn(model):
    start = DUE_S[model] - 0.5
    tiled = WORLDS["tiled"][:, :SIDE]
    assert first_commit(model, lambda _: tiled, 6.5, lost=(start, start + 0.25)) > start + 2.2


@pytest.mark.parametrize("world", WORLDS.values(), ids=list(WORLDS))
def test_a_frame_or_two_lost_during_a_steady_look_cost_nothing(model, world):
    due = DUE_S[model]
    time = first_commit(model, lambda _: world[:, :SIDE], 3.5, lost=(due - 0.51, due - 0.42))
    assert time == pytest.approx(due, abs=0.2)


def test_nor_does_a_longer_gap_if_the_picture_proves_that_the_head_was_still(model):
    scene = STILL.copy()
    scene[:150] = texture(150, SIDE, 1) // 2 + 60
    due = DUE_S[model]
    assert first_commit(model, lambda _: scene, 3.5, lost=(1.5, 1.75)) == pytest.approx(
        due, abs=0.2
    )


def covered(left, colour=SKIN):
    image = STILL.copy()
    image[MIDDLE - 35 : MIDDLE + 35, left : left + 70] = colour
    return image


@pytest.mark.parametrize("blinks", [False, True])
def test_the_count_starts_again_after_a_hand_has_briefly_hidden_the_object(model, blinks):
    start = DUE_S[model] - 0.4

    def picture(time):
        return covered(MIDDLE - 35) if start < time < start + 0.15 else STILL

    def gaze(time):
        return np.nan if blinks and start - 0.04 < time < start + 0.2 else 0.0

    assert first_commit(model, picture, 6.5, gaze) > start + 2.15


@pytest.mark.parametrize("early_s", [0.0, 0.04, 0.07, 0.1, 0.2])
def test_no_commit_begins_once_a_hand_covers_the_object(model, early_s):
    due = first_commit(model, lambda _: STILL, 3.5)

    def picture(time):
        return covered(MIDDLE - 35) if time > due - early_s - 0.01 else STILL

    assert first_commit(model, picture, 4) is None


def test_no_commit_begins_on_an_object_that_is_being_lifted(model):
    start = DUE_S[model] - 0.4

    def picture(time):
        image, top = TEXTURE[:, :SIDE].copy(), MIDDLE - 20 - round(90 * max(0, time - start))
        image[top : top + 40, MIDDLE - 20 : MIDDLE + 20] = RED
        return image

    assert first_commit(model, picture, 4) is None


def test_reading_never_commits(model):
    assert first_commit(model, lambda _: STILL, 6, lambda time: int(4 * time) % 4 * 7 - 10) is None
