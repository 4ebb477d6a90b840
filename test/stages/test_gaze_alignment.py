import av
import cv2
import numpy as np
import pandas as pd
import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.records import Gaze, Scene
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.sources.scaler import Scaler
from test.scenes import info, texture

SIZE, STEP_PX, FRAMES = 416, 5, 30
WORLD = texture(SIZE, SIZE + STEP_PX * FRAMES + 2)


def alignment():
    return GazeAlignment(load_settings().gaze_alignment)


def errors_in_a_head_turn(spoil=lambda index, image: image):
    """For each frame, how far the worst aligned sample is from the point being fixated."""
    times = np.arange(200) / 200
    gaze = Gaze(times, np.column_stack([300 - STEP_PX * 30 * times, np.full(200, 200.0)]))
    stage, errors = alignment(), []
    for index in range(FRAMES):
        image = spoil(index, WORLD[:, STEP_PX * index :][:, :SIZE].copy())
        frame = info(index / 30, width=SIZE, height=SIZE)
        aligned = stage.step(Scene(frame, image, gaze.between(-1, frame.time), 200.0))
        errors.append(np.abs(aligned.gaze.xy - (300 - STEP_PX * index, 200)).max())
    return np.array(errors)


def test_a_fixation_stays_one_point_through_a_head_turn():
    assert errors_in_a_head_turn().max() < 0.5


@pytest.mark.parametrize("hand_px_per_frame", [3, 9])
def test_a_hand_that_covers_much_of_the_view_does_not_drag_gaze(hand_px_per_frame):
    hand = texture(SIZE, SIZE, seed=1)

    def reach_in(index, image):
        width = min(1 + hand_px_per_frame * index + 60, 230)
        image[60:, :width] = np.roll(hand, hand_px_per_frame * index, axis=1)[60:, :width]
        return image

    assert errors_in_a_head_turn(reach_in).max() < 1.5


@pytest.mark.parametrize(
    "spoil",
    [np.zeros_like, lambda image: image * 0 + 128, lambda image: cv2.blur(image, (45, 45))],
    ids=["black", "grey", "blurred"],
)
def test_motion_is_measured_across_unusable_frames(spoil):
    errors = errors_in_a_head_turn(lambda i, image: spoil(image) if i in (10, 11) else image)
    # Only the samples of those frames are off, by no more than the head moved meanwhile.
    assert errors.max() < 2 * STEP_PX + 1


def test_with_no_usable_frame_gaze_stays_where_it_was_measured():
    errors = errors_in_a_head_turn(lambda _, image: image * 0)
    assert errors[-1] == pytest.approx(0.6 * 30 * STEP_PX, abs=1)


def test_it_keeps_only_its_window_and_forgets_motion_when_time_jumps_back():
    stage, gaze = alignment(), Gaze(np.arange(1, 401) / 200, np.zeros((400, 2)))
    stage.step(Scene(info(1.97), None, gaze, 200.0))
    assert len(stage.step(Scene(info(2.001), None, gaze, 200.0)).gaze) == 120
    assert stage.step(Scene(info(0.5), None, gaze, 200.0)).motion.time.tolist() == [0.5]


def aligned_frames(video, gaze):
    stage, scale = alignment(), Scaler(SIZE)
    with av.open(str(video)) as container:
        for picture in container.decode(video=0):
            frame = info(picture.time, width=picture.width, height=picture.height)
            yield stage.step(Scene(frame, scale(picture), gaze, 50.0))


@pytest.mark.parametrize(
    ("lag_s", "fixations"),
    # This clip's gaze shows each turn of the head about 0.4 s after its video does. As stamped,
    # only the fixation during which the head turns evenly can be expected to tighten.
    [(0.0, [(0.95, 1.23)]), (0.4, [(0.14, 0.71), (0.95, 1.23), (1.45, 1.95)])],
    ids=["as stamped", "in step with the video"],
)
def test_real_fixations_are_tighter_once_aligned(real_data, lag_s, fixations):
    table = pd.read_csv(real_data / "head-motion" / "gazeData_world.tsv", sep="\t")
    times = (table.timestamp - table.timestamp[0]).to_numpy() / 1000 - lag_s
    gaze = Gaze(times, table[["norm_pos_x", "norm_pos_y"]].to_numpy() * (1920, 1080))
    frames = list(aligned_frames(real_data / "head-motion" / "worldCamera.mp4", gaze))
    for start, end in np.array(fixations) - lag_s:
        aligned = next(frame.gaze for frame in frames if frame.info.time >= end)
        before, after = (g.between(start, end).xy.var(axis=0).sum() ** 0.5 for g in (gaze, aligned))
        assert after < 0.85 * before


def test_real_hands_before_a_fixed_camera_are_not_taken_for_head_motion(real_data):
    points = np.array([[90.0, 220.0], [320.0, 220.0], [540.0, 220.0]])
    for frame in aligned_frames(real_data / "bottles" / "bottle-detection.mp4", Gaze()):
        assert np.abs(warp_points(points, frame.motion.to_present[0]) - points).max() < 6
