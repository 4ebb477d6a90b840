"""The default pipeline, with the real detector, on real video."""

import shutil
from itertools import takewhile

import av
import cv2
import numpy as np
import pytest

from girsdf_ros import api
from girsdf_ros.core.records import Action
from test.graph import girsdf, read_rows
from test.scenes import steps_of, write_gaze


def test_a_wearer_reading_a_phone_means_it_but_does_not_commit(real_data, tmp_path):
    assert girsdf("run", real_data / "neon-native", "--out", tmp_path).returncode == 0
    rows = read_rows(tmp_path / "neon-native.csv")

    def during(start, end):
        return [row for row in rows if start <= float(row["time"]) < end]

    assert len(rows) == 144
    assert {row["action"] for row in during(0, 1.06)} == {"none"}
    for start, end in [(1.06, 2.25), (3.05, 4.75)]:
        labels = [row["label"] for row in during(start + 0.5, end)]
        assert labels.count("cell phone") >= 0.95 * len(labels)
    assert {row["action"] for row in during(2.85, 3.05)} == {"none"}
    assert len({row["object_id"] for row in rows} - {"-1"}) == 1
    assert {row["committed"] for row in rows} == {"0"}


def test_identical_bottles_keep_their_own_ids(real_data, tmp_path):
    left, middle, right = (92, 230), (316, 230), (538, 230)
    # Hands take the left bottle at 7 s, bring it back at 12 s, and take two at 17 s.
    places = [left, middle, right, left, middle, right, middle, right, left, middle, right, right]
    seconds = [1.5, 1.5, 1.5, 1.5, 2, 2, 2, 2, 1.5, 1, 2, 2.5]
    write_gaze(tmp_path, zip(places, seconds, strict=True))
    shutil.copy(real_data / "bottles" / "bottle-detection.mp4", tmp_path / "scene.mp4")
    intentions = list(takewhile(lambda i: i.time < 21, (s.intention for s in steps_of(tmp_path))))

    named, end = [], 0.0
    for duration in seconds:
        end += duration
        (target,) = {i.object_id for i in intentions if end - duration + 0.6 <= i.time < end}
        named.append(target)
    first, second, third, returned = *named[:3], named[8]
    assert named[3:] == [first, second, third, second, third, returned, second, third, third]
    assert len({first, second, third, -1}) == 4
    assert returned not in (second, third, -1)
    assert {i.label for i in intentions if i.action is not Action.NONE} == {"bottle"}


@pytest.fixture(scope="module")
def bottles(real_data):
    with av.open(real_data / "bottles" / "bottle-detection.mp4") as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def commit_times(frames, times, gaze_x):
    gaze = [(time, gaze_x(time), 230) for time in np.arange(0, times[-1], 0.005)]
    results = api.run_frames(frames, times, gaze, channels="bgr")
    return [result.intention.time for result in results if result.intention.committed]


@pytest.mark.parametrize(("x", "gone"), [(90, 210), (318, 525), (540, 951)])
def test_no_commit_begins_on_a_bottle_that_a_hand_has_taken(bottles, x, gone):
    """By frame `gone`, the bottle has left over half of its place."""

    def look(frames_before):
        frames = bottles[gone - frames_before : gone + 30]
        return commit_times(frames, np.arange(len(frames)) / 30, lambda _: x)

    assert look(110)
    assert [look(frames) for frames in (89, 85, 81)] == [[]] * 3


@pytest.mark.parametrize("turn_px", [222, -226])
def test_a_bottle_inherits_nothing_from_its_twin_when_video_is_lost_in_a_turn(bottles, turn_px):
    times = np.array([time for time in np.arange(180) / 30 if not 2.51 < time < 2.71])
    turned = cv2.warpAffine(
        bottles[0],
        np.eye(2, 3) - [[0, 0, turn_px], [0] * 3],
        (640, 360),
        None,
        1,
        cv2.BORDER_REPLICATE,
    )
    frames = (bottles[0] if time < 2.6 else turned for time in times)
    assert commit_times(frames, times, lambda _: 318)[0] > 4.7
