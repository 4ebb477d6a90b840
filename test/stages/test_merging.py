"""How the detector's boxes and the segmenter's outlines become one list."""

import numpy as np
import pytest

from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.outlines.merging import Merger
from girsdf_ros.intention.scorers.scorer import Sighting

CARTON, PILE, PRINT = (100, 100, 200, 200), (100, 100, 200, 400), (130, 130, 170, 170)
LOOK = np.array([150.0, 150.0])


def outlined(box=CARTON, key=1):
    return Sighting(key, "object", box, outline=(np.reshape(box, (2, 2)),))


def backdrops(**boxes):
    return Detections(np.reshape([*boxes.values()], (-1, 4)), np.ones(len(boxes)), [*boxes])


def test_boxes_that_agree_are_one_object_with_a_name_and_an_outline():
    cup = Sighting(0, "cup", (98, 98, 204, 204))
    (merged,) = Merger().merge([cup], [outlined()], backdrops(), LOOK, 1)
    assert merged == cup
    assert merged.outline


@pytest.mark.parametrize(("label", "box"), [("book", PILE), ("cup", PRINT)])
def test_a_box_round_a_pile_or_a_printed_picture_is_overruled(label, box):
    merged = Merger().merge(
        [Sighting(0, label, box, score=0.99)], [outlined()], backdrops(), LOOK, 1
    )
    assert {item.label: item.overruled for item in merged} == {label: True, "object": False}


@pytest.mark.parametrize(
    ("label", "score", "held_back"),
    [("cup", 0.7, True), ("book", 0.99, True), ("cup", 0.99, False)],
)
def test_an_unclear_outline_holds_back_all_but_a_certain_detection(label, score, held_back):
    (merged,) = Merger().merge([Sighting(0, label, PILE, score=score)], [], backdrops(), LOOK, None)
    assert merged.remembered == held_back


@pytest.mark.parametrize("order", ["d do o do d", "o do o do d", "do o do d do"])
def test_an_object_keeps_its_first_id_whichever_network_finds_and_loses_it(order):
    merger, cup, ids = Merger(), Sighting(0, "cup", CARTON), []
    for found in order.split():
        merged = merger.merge(
            [cup] * ("d" in found), [outlined()] * ("o" in found), backdrops(), LOOK, 1
        )
        ids += [item.id for item in merged]
    assert ids == ids[:1] * 5


def test_when_a_box_leaves_its_outline_the_outline_keeps_the_id():
    merger = Merger()
    merger.merge([Sighting(0, "book", CARTON)], [outlined()], backdrops(), LOOK, 1)
    merged = merger.merge([Sighting(0, "book", PILE)], [outlined()], backdrops(), LOOK, 1)
    assert {item.box: item.id for item in merged} == {CARTON: 0, PILE: 1}


def test_an_outline_that_drifts_off_a_certain_detection_is_left_out():
    merger, cup = Merger(), Sighting(0, "cup", CARTON)
    for box in CARTON, (160, 100, 260, 200), (170, 100, 270, 200), CARTON:
        assert merger.merge([cup], [outlined(box)], backdrops(), LOOK, 1) == [cup]


def test_only_a_certain_detection_names_an_outline_and_any_other_label_removes_the_name():
    merger = Merger()
    steps = [
        ("cup", 0.7, "object"),
        ("book", 0.99, "object"),
        ("cup", 0.95, "cup"),
        ("cup", 0.6, "cup"),
        ("knife", 0.6, "object"),
    ]
    for label, score, name in steps:
        detected = Sighting(0, label, CARTON, score=score)
        (merged,) = merger.merge([detected], [outlined()], backdrops(), LOOK, 1)
        assert merged.label == name


def test_a_known_outline_cannot_commit_while_the_look_at_it_is_unclear():
    (merged,) = Merger().merge([], [outlined()], backdrops(), LOOK, None)
    assert merged.remembered


@pytest.mark.parametrize(
    ("detected", "behind", "is_object"),
    [
        ([], {"person": PILE}, False),
        ([], {"chair": CARTON}, False),
        ([Sighting(0, "laptop", PILE, score=0.99)], {}, False),
        ([], {"dining table": (0, 0, 900, 900)}, True),
    ],
)
def test_people_furniture_and_pictures_on_screens_are_not_objects(detected, behind, is_object):
    merged = Merger().merge(detected, [outlined()], backdrops(**behind), LOOK, 1)
    assert any(item.label == "object" for item in merged) == is_object
