import numpy as np

from girsdf_ros.core.records import Action, AlignedGaze, FrameInfo, Gaze, HeadMotion, SceneObject
from girsdf_ros.lab.labelling.keyframes import spread
from girsdf_ros.lab.labelling.motion import Motion
from girsdf_ros.lab.labelling.prompts import Prompt, join
from girsdf_ros.sources.recordings.labels import Trial

TWINS = [(0.0, (SceneObject(1, "cup", (0, 0, 9, 9)), SceneObject(2, "cup", (20, 0, 29, 9))))]
GRASP_CUP = Prompt(1.0, 2.0, "cup", Action.GRASP)


def panning(shifts_px):
    """A picture 1000 px wide, whose content moves right by so much into each frame."""

    def aligned(number, shift):
        step = np.array([[1, 0, shift], [0, 1, 0], [0, 0, 1]], float)
        motion = HeadMotion(np.array([number - 1, number]) / 10, np.array([step, np.eye(3)]))
        return AlignedGaze(FrameInfo(number / 10, 1000, 1000, 700), Gaze(), 200, 0.6, motion)

    return Motion.of(aligned(*frame) for frame in enumerate([0, *shifts_px]))


def cup(x):
    return "cup", (x, 400, x + 50, 450)


def lefts(track):
    return {frame: round(box[0]) for frame, box in track.boxes.items()}


def test_twins_are_not_swapped_when_the_head_puts_one_where_the_other_was():
    tracks = spread({0: [cup(100), cup(200)], 10: [cup(300), cup(200)]}, panning([10] * 10))
    assert [lefts(track) for track in tracks] == [
        {frame: start + 10 * frame for frame in range(11)} for start in (100, 200)
    ]


def test_twins_that_take_turns_in_view_stay_two_objects():
    motion = panning([-90] * 10 + [90] * 10 + [-45] * 10)
    keyframes = {0: [cup(600)], 10: [cup(300)], 20: [cup(600)], 30: [cup(150), cup(750)]}
    first, second = (lefts(track) for track in spread(keyframes, motion))
    assert [first.get(frame) for frame in (0, 6, 10, 20, 30)] == [600, 60, None, 600, 150]
    assert [second.get(frame) for frame in (0, 3, 10, 20, 30)] == [None, 930, 300, None, 750]


def test_an_object_that_is_taken_away_and_put_elsewhere_is_absent_from_halfway():
    (track,) = spread({0: [cup(100)], 10: [], 20: [cup(700)]}, panning([0] * 20))
    assert lefts(track) == dict.fromkeys(range(5), 100) | dict.fromkeys(range(15, 21), 700)


def test_a_prompt_that_fits_two_objects_waits_for_the_users_row():
    added, (problem,) = join([GRASP_CUP], [], TWINS)
    assert not added
    assert "any of cup #1, cup #2" in problem
    assert join([GRASP_CUP], [Trial(1.0, 2.0, 2, Action.GRASP)], TWINS) == ([], [])


def test_a_trial_whose_object_now_has_another_label_is_named():
    scenes = [(0.0, (SceneObject(1, "can", (0, 0, 9, 9)),))]
    _, (problem,) = join([GRASP_CUP], [Trial(1.0, 2.0, 1, Action.GRASP)], scenes)
    assert "object 1, which is labelled 'can'" in problem
