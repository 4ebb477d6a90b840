from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from girsdf_ros.arm.records import Marker
from girsdf_ros.core.camera import INVISIBLE, NEON
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.labels import split_labels
from test.locator.rig import CONFIRM_AT, LAYOUT, MARKERS, STOP_AT, TAGS, Session, Shot, thing

ARM = load_settings().manipulator
SHOT = Shot()
TABLE = SHOT.picture(TAGS + MARKERS)


def locate(label, parts, shot=SHOT, drawn=True):
    image = shot.picture(things=[parts] if drawn else [])
    (found,) = Session().frames(3, shot, image, [shot.seen(7, label, parts)])[-1].objects
    return found


def off_m(found, x, y):
    return np.hypot(found.centre[0] - x, found.centre[1] - y)


def test_every_label_that_the_arm_may_pick_up_has_a_size():
    assert set(split_labels(ARM.graspable)) <= LAYOUT.kinds.keys()


@pytest.mark.parametrize("camera", [INVISIBLE, NEON], ids=["Invisible", "Neon"])
@pytest.mark.parametrize("label", ["apple", "bottle", "bowl", "box", "can", "cup"])
@pytest.mark.parametrize("scale", [0.9, 1.25])
def test_an_object_is_placed_to_a_centimetre_whatever_its_size(camera, label, scale):
    parts = thing(label, 0.48, 0.14, scale=scale)
    found, points = locate(label, parts, Shot(camera)), np.vstack(parts).reshape(-1, 3)
    assert off_m(found, 0.48, 0.14) < min(0.01, 2 * found.uncertainty)
    assert found.uncertainty < ARM.max_uncertainty_m
    assert found.size == pytest.approx(np.ptp(points, axis=0)[[1, 0, 2]], abs=0.015)
    assert found.centre[2] == pytest.approx(found.size[2] / 2)


@pytest.mark.parametrize("label", ["banana", "box", "cup"])
@pytest.mark.parametrize("turn_deg", [-35, 35, 150])
def test_the_outline_tells_which_way_a_long_thing_points(label, turn_deg):
    found = locate(label, thing(label, 0.55, 0.0, turn_deg))
    assert abs((np.degrees(found.yaw) - turn_deg) % 180 - 90) < 15
    assert found.uncertainty < ARM.max_uncertainty_m


def test_a_banana_whose_outline_does_not_show_is_too_uncertain():
    found = locate("banana", thing("banana", 0.55, 0.0, 45), drawn=False)
    assert found.uncertainty > ARM.max_uncertainty_m


def test_a_cup_may_have_no_handle():
    found = locate("cup", thing("can", 0.5, 0.0))
    assert off_m(found, 0.5, 0.0) < 0.005
    assert found.size[0] < 0.08


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("cup", thing("cup", 0.6, 0.0, lifted=0.12)),
        ("cup", thing("cup", 0.6, 0.0, lifted=0.42)),
        ("can", thing("can", 0.62, 0.47)),
        ("teapot", thing("cup", 0.6, 0.0)),
    ],
    ids=["in the air", "above the eyes", "cut by the edge", "unknown"],
)
def test_what_cannot_be_measured_is_an_obstacle_and_no_target(label, parts):
    found = locate(label, parts)
    assert found.uncertainty > ARM.max_uncertainty_m
    assert (found.size >= 0.9 * np.ptp(np.vstack(parts).reshape(-1, 3), axis=0)).all()


@given(st.lists(st.floats(0, 1080), min_size=4, max_size=4), st.sampled_from([*LAYOUT.kinds, "x"]))
def test_any_box_gives_finite_numbers(sides, label):
    (x0, x1), (y0, y1) = sorted(sides[:2]), sorted(sides[2:])
    view = Session().frames(2, SHOT, TABLE, [SceneObject(1, label, (x0, y0, x1, y1))])[-1]
    for found in view.objects:
        assert np.isfinite([*found.centre, *found.size, found.yaw, found.uncertainty]).all()
        assert min(found.size) > 0


def test_what_is_no_target_is_located_too_and_a_moved_object_is_followed():
    session = Session()
    session.frames(3, SHOT, TABLE, others=[SHOT.seen(1, "can", thing("can", 0.5, 0.0))])
    view = session.frame(SHOT, TABLE, others=[SHOT.seen(1, "can", thing("can", 0.5, 0.1))])
    assert off_m(view.objects[0], 0.5, 0.1) < 0.005


def test_an_object_stays_an_obstacle_long_out_of_view_but_not_where_it_is_seen_to_be_gone():
    session, away = Session(), Shot(at=(0.6, -0.3, 0))
    cans = [SHOT.seen(n, "can", thing("can", 0.45, y)) for n, y in enumerate([0.3, -0.15])]
    session.frame(SHOT, TABLE, cans)
    views = session.frames(25, away, away.picture())
    assert [o.id for o in views[5].objects] == [0, 1]
    assert [o.id for o in views[-1].objects] == [0]
    assert [o.uncertainty < ARM.max_uncertainty_m for o in views[0].objects] == [True, False]
    assert views[-1].objects[0].uncertainty < ARM.max_uncertainty_m


@pytest.mark.parametrize(("y", "is_sure"), [(0.36, True), (0.33, False), (0.39, False)])
def test_an_object_that_the_head_turns_half_out_of_view_stays_sure_unless_it_moves(y, is_sure):
    session, away = Session(), Shot(at=(0.55, -0.12, 0))
    session.frames(2, SHOT, TABLE, [SHOT.seen(1, "can", thing("can", 0.5, 0.36))])
    cut = away.seen(1, "can", thing("can", 0.5, y))
    assert cut.box[2] == away.camera.width > cut.box[0]
    (found,) = session.frames(3, away, away.picture(), [cut])[-1].objects
    assert (found.uncertainty < ARM.max_uncertainty_m) == is_sure


def test_an_object_is_unsure_while_its_place_looks_different_though_its_box_lingers():
    parts, session = thing("can", 0.5, 0.0), Session()
    there, found = SHOT.picture(things=[parts]), [SHOT.seen(1, "can", parts)]
    views = [session.frame(SHOT, image, found) for image in (there, there, TABLE, TABLE, there)]
    sure = [view.objects[0].uncertainty < ARM.max_uncertainty_m for view in views]
    assert sure == [True, True, False, False, True]


@pytest.mark.parametrize(("bowl_y", "is_sure"), [(0.0, False), (0.075, True)])
def test_a_foot_is_hidden_by_a_nearer_object_and_not_by_its_boxs_corner(bowl_y, is_sure):
    things = {"bottle": thing("bottle", 0.33, 0.0), "bowl": thing("bowl", 0.51, bowl_y)}
    found = [SHOT.seen(n, label, parts) for n, (label, parts) in enumerate(things.items())]
    assert found[1].box[0] < found[0].box[2] - 25
    bottle, _ = Session().frames(4, SHOT, TABLE, found)[-1].objects
    assert (bottle.uncertainty < ARM.max_uncertainty_m) == is_sure


def test_a_wrong_label_makes_no_obstacle_larger_than_its_box_allows():
    found = locate("bowl", thing("phone", 0.6, 0.0, scale=0.6))
    assert found.uncertainty > ARM.max_uncertainty_m
    assert 0.085 < found.size[0] < 0.11
    assert off_m(found, 0.6, 0.0) < 0.015


def test_an_object_under_a_new_id_is_not_there_twice():
    session, can = Session(), SHOT.seen(1, "can", thing("can", 0.5, 0.0))
    session.frame(SHOT, TABLE, [can])
    assert [o.id for o in session.frame(SHOT, TABLE, [replace(can, id=2)]).objects] == [2]


def marker_at(gaze, found=(), shot=SHOT, image=TABLE):
    return Session().frame(shot, image, found, gaze).marker


@pytest.mark.parametrize(("marker", "spot"), [(Marker.CONFIRM, CONFIRM_AT), (Marker.STOP, STOP_AT)])
def test_a_look_at_a_marker_counts_with_three_degrees_of_error_and_no_pose(marker, spot):
    shot = Shot(replace(INVISIBLE, known=False), head=(1.3, 0, 0.45))
    image, error_px = shot.picture(MARKERS), shot.info(0).pixels(2.9)
    for angle in np.arange(0, 6.28, 0.8):
        gaze = shot.pixels(spot) + error_px * np.array([np.cos(angle), np.sin(angle)])
        view = Session().frame(shot, image, gaze=gaze)
        assert view.problem
        assert view.marker == marker


def test_just_beside_the_card_is_a_stop_but_no_confirmation():
    beside = np.array([-0.07, 0, 0])
    assert marker_at(SHOT.pixels(STOP_AT + beside)) == Marker.STOP
    assert marker_at(SHOT.pixels(CONFIRM_AT + beside)) == Marker.NONE
    assert marker_at(SHOT.pixels(STOP_AT + 2 * beside)) == Marker.NONE
    assert marker_at(None) == Marker.NONE


@pytest.mark.parametrize(("spot", "marker"), [(CONFIRM_AT, Marker.NONE), (STOP_AT, Marker.STOP)])
def test_gaze_on_an_object_beside_or_over_a_marker_confirms_nothing_and_still_stops(spot, marker):
    apple = SHOT.seen(1, "apple", thing("apple", spot[0] - 0.055, spot[1]))
    x0, _, x1, y1 = apple.box
    assert marker_at(((x0 + x1) / 2, y1 - 5)) != Marker.NONE
    assert marker_at(((x0 + x1) / 2, y1 - 5), [apple]) == marker


def test_the_stop_marker_outlasts_blurred_frames_and_the_confirm_marker_does_not():
    turned = Shot(at=(0.6, 0.05, 0))
    for spot, marker in ((STOP_AT, Marker.STOP), (CONFIRM_AT, Marker.NONE)):
        session = Session()
        session.frame(SHOT, TABLE)
        views = session.frames(6, turned, turned.picture(()), gaze=turned.pixels(spot))
        assert views[-1].marker == marker


def test_a_card_that_the_detector_takes_for_an_object_is_none():
    books = [SHOT.seen(n, "book", [corners]) for n, (_, corners) in enumerate(TAGS + MARKERS)]
    view = Session().frame(SHOT, TABLE, books, SHOT.pixels(CONFIRM_AT))
    assert not view.objects
    assert view.marker == Marker.CONFIRM


def test_an_object_that_has_slid_across_a_card_is_still_an_object():
    session = Session()
    for y in [-0.1, *np.arange(-0.1, -0.46, -0.04), *[-0.1] * 8]:
        cup = thing("cup", 0.6, y)
        picture = SHOT.picture((*TAGS, *MARKERS), [cup])
        view = session.frame(SHOT, picture, [SHOT.seen(1, "cup", cup)])
    assert [item.label for item in view.objects] == ["cup"]


def test_a_loose_box_over_the_stop_marker_does_not_switch_it_off():
    laptop = SceneObject(1, "laptop", (500, 300, 1080, 1000))
    assert marker_at(SHOT.pixels(STOP_AT), [laptop]) == Marker.STOP
