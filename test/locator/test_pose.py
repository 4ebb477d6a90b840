from dataclasses import replace

import cv2
import numpy as np
import pytest

from girsdf_ros.arm.locator.pose import to_pixels, to_rays
from girsdf_ros.arm.locator.tags import sight_tags
from girsdf_ros.core.camera import INVISIBLE, NEON, guessed_camera
from test.locator.rig import LAYOUT, TAGS, Session, Shot, matrix, tag, thing

LENSES = pytest.mark.parametrize("camera", [INVISIBLE, NEON], ids=["Invisible", "Neon"])
MIDDLE = np.array([0.55, 0.0, 0.0])


def miss_m(shot, pose, point=MIDDLE):
    """How far from a point of the table the pose puts that point's pixel."""
    (ray,) = pose.rays(shot.pixels(point))
    return np.linalg.norm(pose.head - ray * pose.head[2] / ray[2] - point)


@LENSES
def test_the_lens_is_opencvs_out_to_the_edges(camera):
    pixels = np.random.default_rng(0).uniform(0, 1, (200, 2)) * (camera.width, camera.height)
    # No ray reaches the very corners in a Neon's model.
    pixels = pixels[np.hypot(*(pixels - (camera.cx, camera.cy)).T) < 1.04 * camera.fx]
    rays = to_rays(camera, pixels)
    zero, distortion = np.zeros(3), np.array(camera.distortion)
    theirs = cv2.projectPoints(rays, zero, zero, matrix(camera), distortion)[0].reshape(-1, 2)
    assert np.abs(theirs - pixels).max() < 0.05
    assert np.abs(to_pixels(camera, rays) - theirs).max() < 1e-6


@LENSES
def test_the_tags_give_the_head_to_millimetres_only_if_distortion_is_heeded(camera):
    shot = Shot(camera, head=(1.02, 0.1, 0.45))
    image = shot.picture()
    assert np.linalg.norm(shot.sighting(image).pose.head - shot.head) < 0.003
    pinhole = sight_tags(shot.info(0), replace(camera, distortion=(0.0,) * 8), image, LAYOUT)
    assert pinhole.pose is None or np.linalg.norm(pinhole.pose.head - shot.head) > 0.01


@LENSES
@pytest.mark.parametrize("tag_id", LAYOUT.tags)
def test_one_tag_is_enough_and_its_error_is_within_what_is_stated(camera, tag_id):
    rng = np.random.default_rng(tag_id)
    for head in rng.uniform((0.95, -0.1, 0.38), (1.15, 0.1, 0.6), (3, 3)):
        shot = Shot(camera, head)
        image = shot.picture([tag(tag_id)])
        pose = shot.sighting(cv2.add(image, rng.integers(0, 8, image.shape, np.uint8))).pose
        assert np.linalg.norm(pose.head - head) < 0.03
        assert miss_m(shot, pose) < min(0.01, 2 * pose.variance_at(MIDDLE) ** 0.5)


def test_a_far_tag_that_fits_two_poses_gives_the_upright_one():
    for y in np.linspace(-0.8, 0.8, 6):
        shot = Shot(head=(1.9, y, 1.1), at=(0.78, 0, 0))
        assert np.linalg.norm(shot.sighting(shot.picture([tag(0)])).pose.head - shot.head) < 0.15


def test_a_typical_lens_in_place_of_the_glasses_own_still_gives_a_pose():
    shot = Shot(replace(INVISIBLE, fx=775.0, fy=775.0, cx=556.0, cy=552.0))
    assert miss_m(shot, sight_tags(shot.info(0), INVISIBLE, shot.picture(), LAYOUT).pose) < 0.005


def test_an_object_over_a_tags_corner_does_not_bend_the_pose():
    shot = Shot()
    for y in np.linspace(0.07, 0.085, 4):
        sighting = shot.sighting(shot.picture(things=[thing("apple", 0.74, y)]))
        assert not sighting.problem
        assert miss_m(shot, sighting.pose) < 0.002


@pytest.mark.parametrize(
    ("cards", "words"),
    [
        ([*TAGS[:2], tag(2, shift=(0.03, 0)), *TAGS[3:]], "as the layout says"),
        ([TAGS[0], tag(1, yaw_deg=90)], "as the layout says"),
        ([tag(i, scale=0.92) for i in LAYOUT.tags], "printed size"),
        ([*TAGS, tag(1, shift=(0, 0.3))], "tag 1 is on the table twice"),
    ],
    ids=["moved", "turned", "shrunk by the printer", "twice"],
)
def test_tags_that_disagree_give_a_problem_and_no_pose(cards, words):
    shot, session = Shot(), Session()
    assert not session.frame(shot, shot.picture()).problem
    view = session.frame(shot, shot.picture(cards), [shot.seen(1, "can", thing("can", 0.5, 0))])
    assert words in view.problem
    assert not view.objects


def test_a_tag_that_disagreed_is_not_believed_alone_until_others_bear_it_out():
    shot, session, moved = Shot(), Session(), tag(1, shift=(0.05, 0))
    assert session.frame(shot, shot.picture([TAGS[0], moved])).problem
    assert "layout" in session.frame(shot, shot.picture([moved])).problem
    assert not session.frame(shot, shot.picture(TAGS[:2])).problem
    assert not session.frame(shot, shot.picture([TAGS[1]])).problem


def test_head_motion_bridges_a_short_occlusion_ever_less_surely_and_then_gives_up():
    session, can = Session(), thing("can", 0.5, 0.05)
    shots = [Shot(at=(0.55, 0.015 * step, 0)) for step in range(10)]
    views = [
        session.frame(shot, shot.picture(() if step else TAGS), [shot.seen(1, "can", can)])
        for step, shot in enumerate(shots)
    ]
    bridged = [view.objects[0] for view in views[:4]]
    assert all(np.hypot(o.centre[0] - 0.5, o.centre[1] - 0.05) < 0.008 for o in bridged)
    # Views far poorer than what is known, and that agree with it, change nothing.
    assert (np.diff([o.uncertainty for o in bridged]) >= 0).all()
    assert bridged[-1].uncertainty > bridged[0].uncertainty
    assert [view.pose_age_s for view in views[:4]] == pytest.approx([0, 0.2, 0.4, 0.6])
    assert all(view.problem for view in views[5:])
    assert "none of the layout's tags is in view" in views[-1].problem


def test_a_guessed_lens_or_no_video_gives_no_pose_and_says_why():
    shot = Shot(guessed_camera(1088, 1080))
    assert "scene_camera.json" in Session().frame(shot, shot.picture()).problem
    assert "no video" in Session().frame(Shot(), None).problem
