import numpy as np
import pytest

from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.tracker import Tracker
from test.scenes import texture

TABLE, THING, HAND = (texture(416, 416, seed) for seed in range(3))
BOX = np.array([100.0, 200.0, 160.0, 260.0])


def picture(shift=0):
    image = TABLE.copy()
    image[200:260, 100 + shift : 160 + shift] = THING[:60, :60]
    return image


def found(*boxes, label="cup", score=0.9):
    return Detections(np.reshape(boxes, (-1, 4)), np.full(len(boxes), score), [label] * len(boxes))


def detect(tracker, time, detections):
    tracker.mark_keyframe(time, picture())
    tracker.merge(detections)
    return tracker.follow(picture())


@pytest.fixture
def tracker():
    tracker = Tracker(min_score=0.5)
    detect(tracker, 0.0, found(BOX))
    return tracker


def test_a_box_follows_its_object_between_results(tracker):
    for shift in range(0, 80, 4):
        (track,) = tracker.follow(picture(shift))
    assert track.box == pytest.approx(BOX + np.array([76, 0, 76, 0]), abs=1)


def test_a_late_result_is_carried_through_the_head_motion_since():
    tracker = Tracker(min_score=0.5)
    tracker.mark_keyframe(0.0, picture())
    for _ in range(10):
        tracker.move_with_head(np.array([[1.0, 0, 15], [0, 1, 0], [0, 0, 1]]))
    tracker.merge(found(BOX))
    (track,) = tracker.follow(np.roll(picture(), 150, axis=1))
    assert track.box == pytest.approx(BOX + np.array([150, 0, 150, 0]), abs=1)


def test_a_hand_that_passes_over_an_object_does_not_take_its_box(tracker):
    for left in range(0, 300, 6):
        image = picture()
        image[170:290, left : left + 90] = HAND[:120, :90]
        (track,) = tracker.follow(image)
    assert track.box == pytest.approx(BOX, abs=1)


def test_a_missed_object_stays_once_then_hides_and_returns_with_its_id(tracker):
    assert [track.misses for track in detect(tracker, 0.5, found())] == [1]
    assert detect(tracker, 1.0, found()) == []
    assert [track.id for track in detect(tracker, 1.5, found(BOX))] == [0]


def test_a_low_score_keeps_an_object_but_makes_none(tracker):
    tracks = detect(tracker, 0.5, found(BOX, BOX + 120, score=0.3))
    assert [(track.id, track.misses) for track in tracks] == [(0, 0)]


def test_one_odd_label_does_not_rename_an_object_but_a_run_of_them_does(tracker):
    names = ["cup", "cup", "bowl", "cup", "bowl", "bowl", "bowl"]
    labels = [detect(tracker, n / 2, found(BOX, label=x))[0].label for n, x in enumerate(names)]
    assert labels[:5] == ["cup"] * 5
    assert labels[-1] == "bowl"


def test_a_reset_forgets_objects_and_does_not_reuse_their_ids(tracker):
    tracker.reset()
    assert tracker.follow(picture()) == []
    assert [track.id for track in detect(tracker, 0.0, found(BOX))] == [1]


def look_closely(tracker, time, detections, region=(50.0, 150.0, 258.0, 358.0)):
    tracker.mark_keyframe(time, picture(), np.array(region))
    tracker.merge(detections)
    return tracker.follow(picture())


def test_an_object_that_only_the_close_up_makes_out_is_not_missed_by_the_whole_scene():
    tracker = Tracker(min_score=0.5)
    look_closely(tracker, 0.0, found(BOX))
    assert [track.misses for track in detect(tracker, 0.5, found())] == [0]
    assert [track.misses for track in look_closely(tracker, 1.0, found())] == [1]


def test_a_close_up_says_nothing_of_what_it_cuts_or_leaves_out(tracker):
    look_closely(tracker, 0.5, found(BOX))
    half = np.array([130.0, 200.0, 160.0, 260.0])
    (track,) = look_closely(tracker, 1.0, found(half), region=(130.0, 150.0, 338.0, 358.0))
    assert track.misses == 0
    assert track.box == pytest.approx(BOX, abs=1)


def test_a_close_ups_box_and_label_outrank_the_whole_scenes(tracker):
    look_closely(tracker, 0.5, found(BOX + 5, label="bowl"))
    (track,) = detect(tracker, 1.0, found(BOX))
    assert (track.id, track.label) == (0, "bowl")
    assert track.box == pytest.approx(BOX + 5, abs=1)


def test_a_part_of_an_object_makes_no_second_track_but_a_neighbour_does(tracker):
    part, neighbour = BOX - (0, 0, 0, 30), BOX + np.array([28, 0, 28, 0])
    tracks = detect(tracker, 0.5, found(BOX, part, neighbour))
    assert np.array([track.box for track in tracks]) == pytest.approx(
        np.array([BOX, neighbour]), abs=1
    )


def test_an_object_that_is_taken_is_doubted_before_the_detector_says_so(tracker):
    assert not tracker.follow(picture(2) // 2 + 60)[0].changed
    assert tracker.follow(TABLE)[0].changed


def test_a_small_object_that_is_taken_is_missed_by_any_view():
    tracker = Tracker(min_score=0.5)
    look_closely(tracker, 0.0, found(BOX))
    tracker.follow(TABLE)
    tracker.mark_keyframe(0.5, TABLE)
    tracker.merge(found())
    assert [track.misses for track in tracker.follow(TABLE)] == [1]
