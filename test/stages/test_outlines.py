"""The real segmenter, on a rendered table and on real video."""

from itertools import groupby

import av
import cv2
import numpy as np
import pytest

from girsdf_ros import api
from girsdf_ros.core.apriltags import find_tags
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.geometry import iou
from girsdf_ros.core.networks.inference import CPU
from girsdf_ros.intention.labels import UNNAMED, split_labels
from girsdf_ros.intention.objects import detectors
from girsdf_ros.intention.objects.detectors.detector import Detections

pytestmark = pytest.mark.slow

SAM = {"gaze_yolo.segmenter": "sam"}
BOXES = {"cup": (633, 475, 837, 671), "bottle": (510, 119, 582, 396), "apple": (295, 397, 410, 514)}
"""In the demo's first frame."""


class Blind:
    labels, provider = ("cup",), CPU

    def __call__(self, image, min_score):
        return Detections(np.empty((0, 4)), np.empty(0), [])


@pytest.fixture(scope="module")
def table():
    with av.open(share_folder() / "resource/demo/scene.mp4") as video:
        return next(video.decode(video=0)).to_ndarray(format="bgr24")


@pytest.fixture
def blind(monkeypatch):
    """A detector with no class for anything on the table."""
    monkeypatch.setitem(detectors.NAMED_DETECTORS, "blind", lambda _: Blind())
    yield "blind"
    detectors.open_detector.cache_clear()


def stare(picture, point, seconds=4.5, parameters=SAM, **options):
    times, stamps = np.arange(0, seconds, 1 / 15), np.arange(0, seconds, 0.01)
    gaze = np.column_stack([stamps, np.random.default_rng(0).normal(point, 3, (len(stamps), 2))])
    frames = map(picture, times)
    return list(
        api.run_frames(frames, times, gaze, channels="bgr", parameters=parameters, **options)
    )


def middle(name):
    return np.reshape(BOXES[name], (2, 2)).mean(axis=0)


def committed(results):
    return [result for result in results if result.intention.committed]


def targets(results):
    return {result.intention.object_id for result in results} - {-1}


@pytest.mark.parametrize("name", BOXES)
def test_a_thing_without_a_class_is_chosen_whole_and_keeps_its_id(table, blind, name):
    results = stare(lambda _: table, middle(name), detector=blind)
    first = committed(results)[0]
    assert first.intention.label == UNNAMED
    assert iou(np.array([first.intention.box]), np.array([BOXES[name]]))[0, 0] > 0.7
    assert len(targets(results)) == 1
    assert targets(result for result in results if result.intention.time < 1.5)
    (outline,) = first.outlines[first.intention.object_id]
    assert cv2.pointPolygonTest(outline.astype(np.float32), middle(name), False) > 0
    assert cv2.contourArea(outline.astype(np.float32)) < 0.9 * np.prod(np.ptp(outline, axis=0))


def test_a_thing_that_the_detector_knows_keeps_its_name_and_gains_an_outline(table):
    results = stare(lambda _: table, middle("cup"))
    first = committed(results)[0]
    assert first.intention.label == "cup"
    assert targets(results) == set(first.outlines)
    assert [item.label for item in first.objects].count(UNNAMED) == 0


def test_no_card_is_ever_a_target(table, blind):
    tags = find_tags(table)
    assert {100, 101} < {tag.id for tag in tags}
    for tag in tags:
        centre = tag.corners.mean(axis=0)
        for point in centre, centre + 1.2 * (tag.corners[0] - centre):
            assert not targets(stare(lambda _: table, point, 1.5, detector=blind)), tag.id


@pytest.mark.parametrize("point", [(540, 560), (200, 100)], ids=["table", "wall"])
def test_the_room_is_not_a_target(table, blind, point):
    assert not targets(stare(lambda _: table, point, 2, detector=blind))


def test_targets_narrow_the_choice(table, blind):
    look = (lambda _: table), middle("apple")
    assert not targets(stare(*look, 2, detector=blind, targets="cup"))
    assert targets(stare(*look, 2, detector=blind, targets=UNNAMED))
    with pytest.raises(api.UserError, match=UNNAMED):
        stare(*look, 2, {}, targets=UNNAMED)


@pytest.mark.parametrize("before_s", [0.2, 0.6, 1.2])
def test_a_thing_that_is_taken_away_before_its_commit_never_commits(table, blind, before_s):
    due = committed(stare(lambda _: table, middle("apple"), detector=blind))[0].intention.time
    x0, y0, x1, y1 = BOXES["apple"]
    hole = cv2.rectangle(np.zeros_like(table[..., 0]), (x0 - 8, y0 - 8), (x1 + 8, y1 + 8), 1, -1)
    bare = cv2.inpaint(table, hole, 5, cv2.INPAINT_TELEA)

    def picture(time):
        return table if time < due - before_s else bare

    assert not committed(stare(picture, middle("apple"), due + 3, detector=blind))


def test_an_arm_does_not_pick_up_unnamed_things_by_default():
    assert UNNAMED not in split_labels(load_settings().manipulator.graspable)


def test_real_gaze_gives_each_bottle_one_id_and_lets_go_on_bare_table(real_data):
    results = api.run(real_data / "tobii-table/two-bottles", parameters=SAM)
    intentions = [result.intention for result in results]

    def meant(start_s, end_s):
        during = (each for each in intentions if start_s < each.time - intentions[0].time < end_s)
        return [key for key, _ in groupby((each.object_id, each.label) for each in during)]

    (cola,), (wine,) = meant(1.1, 2.1), meant(3.1, 4.1)
    assert cola[1] == wine[1] == "bottle"
    assert {*meant(0, 7)} == {cola, wine, (-1, "")}
    assert cola != wine
    assert (-1, "") in meant(4.6, 6)
    assert not any(each.committed for each in intentions)
