"""From scripted gaze over known boxes to intentions and commits, through all the stages."""

import pytest

from girsdf_ros.core.records import Action
from test.scenes import (
    APPLE,
    BOTTLE,
    CUP,
    LOST,
    NOTHING,
    TABLE,
    commits,
    intentions_of,
    write_table_recording,
)


@pytest.fixture
def watch(tmp_path):
    def run(looks, overrides=None, **options):
        return intentions_of(write_table_recording(tmp_path, looks, **options), overrides)

    return run


@pytest.mark.parametrize("rate_hz", [20, 60, 200, 1000])
def test_one_long_look_is_one_unbroken_commit(watch, rate_hz):
    intentions = watch([(CUP, 8)], rate_hz=rate_hz)
    first = next(n for n, i in enumerate(intentions) if i.committed)
    assert 2.0 < intentions[first].time < 3.0
    assert {(i.commit_id, i.object_id, i.action) for i in intentions[first:]} == {
        (1, 3, Action.GRASP)
    }


@pytest.mark.parametrize(
    "looks",
    [
        [(CUP, 1.95), (NOTHING, 3)],
        [(CUP, 1.9), (BOTTLE, 1.9), (APPLE, 1.9)] * 2,
        [(CUP, 0.4), (BOTTLE, 0.4)] * 10,
        [(CUP, 1.5), (BOTTLE, 0.2)] * 6,
        [(CUP, 1.9), (LOST, 5)],
        [(CUP, 1.9), (LOST, 0.6)] * 4,
        [(CUP, 0.04), (LOST, 0.2)] * 50,
        [(CUP, 1.9), (NOTHING, 0.5)] * 4,
        [(NOTHING, 6)],
        [(CUP, 0.005), (LOST, 0.045)] * 200,
        [(CUP, 0.5), (APPLE, 0.1)] * 20,
    ],
    ids=[
        "a short look",
        "short looks at each",
        "scanning",
        "weighing one against another",
        "gaze lost",
        "gaze lost again and again",
        "gaze mostly lost",
        "looking away and back",
        "empty table",
        "one sample in ten",
        "glancing at another again and again",
    ],
)
def test_these_never_commit(watch, looks):
    assert commits(watch(looks)) == []


def test_gaze_that_roams_over_a_large_object_only_views_it(watch):
    corners = [(250, 350), (750, 350), (750, 750), (250, 750)]
    intentions = watch(
        [(c, 0.25) for c in corners] * 8, objects={1: ("book", (200, 300, 800, 800))}
    )
    assert {i.action for i in intentions[15:]} == {Action.VIEW}


def test_gaze_between_two_objects_commits_to_neither(watch):
    pair = {1: ("cup", (400, 500, 500, 600)), 2: ("cup", (510, 500, 610, 600))}
    assert commits(watch([((505, 550), 8)], objects=pair)) == []


def test_a_small_object_in_front_of_a_large_one_can_be_chosen(watch):
    objects = {1: ("bowl", (300, 400, 800, 800)), 2: ("apple", (500, 550, 600, 650))}
    assert commits(watch([((550, 600), 4), ((370, 720), 4)], objects=objects)) == ["apple", "bowl"]


def test_blinks_delay_a_commit_but_do_not_break_it(watch):
    intentions = watch([(CUP, 1.5), (LOST, 0.25)] * 4)
    first = next(n for n, i in enumerate(intentions) if i.committed)
    assert all(i.commit_id == 1 and i.label == "cup" for i in intentions[first:])


def test_a_commit_ends_when_gaze_is_lost_and_resumes_under_the_same_id(watch):
    intentions = watch([(CUP, 4), (LOST, 2), (CUP, 4)])
    assert not any(i.committed for i in intentions if 4.45 < i.time < 8)
    assert intentions[-1].committed
    assert commits(intentions) == ["cup"]


def test_each_new_long_look_is_a_new_commit(watch):
    looks = [(CUP, 4), (APPLE, 4), (NOTHING, 1.5), (APPLE, 4)]
    assert commits(watch(looks)) == ["cup", "apple", "apple"]


def test_the_time_to_commit_can_be_set(watch):
    assert commits(watch([(CUP, 4)], {"fusion.commit_s": 4})) == []


@pytest.mark.parametrize("label", ["person", "dining table", "Dining_Table", "hand", "chair"])
def test_people_and_furniture_are_no_targets(watch, label):
    intentions = watch([(CUP, 4)], objects={1: (label, (200, 500, 320, 640))})
    assert {i.action for i in intentions} == {Action.NONE}


def test_a_list_of_targets_leaves_the_others_out(watch):
    assert commits(watch([(CUP, 4), (APPLE, 4)], {"gaze_yolo.targets": "Apple, bottle"})) == [
        "apple"
    ]


def test_a_row_depends_on_nothing_later(watch):
    start = [(CUP, 1), (BOTTLE, 1)]
    assert watch([*start, (APPLE, 2)])[:60] == watch([*start, (LOST, 1)])[:60]


def test_a_target_fades_through_a_gap_but_goes_at_once_when_gaze_moves_away(watch):
    lost, away = watch([(CUP, 0.5), (LOST, 2)]), watch([(CUP, 0.5), (NOTHING, 2)])
    assert 1 > lost[42].p_target > lost[48].p_target > 0.5
    assert (lost[42].label, lost[42].action) == ("cup", Action.VIEW)
    assert lost[63].action is away[36].action is Action.NONE


def test_gaze_inside_one_object_never_commits_to_its_small_neighbour(watch):
    objects = {1: ("book", (300, 350, 600, 650)), 2: ("mouse", (604, 475, 654, 525))}
    assert "mouse" not in commits(watch([((585, 500), 6)], objects=objects))


@pytest.mark.parametrize(
    ("looked_at", "box"), [("apple", (230, 520, 290, 580)), ("knife", (325, 450, 345, 650))]
)
def test_a_look_at_what_is_no_target_does_not_commit_to_the_target_by_it(watch, looked_at, box):
    objects = {1: ("bowl", (150, 450, 320, 650)), 2: (looked_at, box)}
    middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    assert commits(watch([(middle, 6)], {"gaze_yolo.targets": "bowl"}, objects=objects)) == []


def test_the_table_and_a_person_behind_an_object_do_not_compete_with_it(watch):
    objects = {
        **TABLE,
        1: ("dining table", (0, 300, 1088, 1080)),
        2: ("person", (150, 0, 400, 700)),
    }
    assert commits(watch([((325, 570), 4)], objects=objects)) == ["cup"]


def test_zeros_are_lost_gaze_and_not_a_look_at_the_corner(watch):
    objects = {1: ("book", (0, 0, 200, 200))}
    assert commits(watch([((0, 0), 6)], objects=objects, noise_px=0)) == []


@pytest.mark.parametrize(
    "later_rows",
    [
        ["4,,,,,,", "5.5,3,cup,200,500,320,640"],
        ["4,4,cup,200,500,320,640"],
        ["4,4,bowl,200,500,320,590"],
        ["4,3,apple,200,500,320,640"],
    ],
    ids=["hidden for a while", "a new id", "a new box", "a new label"],
)
def test_whatever_the_detector_makes_of_it_one_fixation_is_one_commit(tmp_path, later_rows):
    write_table_recording(tmp_path, [(CUP, 10)], {3: TABLE[3]})
    with (tmp_path / "objects.csv").open("a") as file:
        file.write("\n".join(["", *later_rows]))
    committed = {
        (i.commit_id, i.object_id, i.label) for i in intentions_of(tmp_path) if i.committed
    }
    assert committed == {(1, 3, "cup")}
