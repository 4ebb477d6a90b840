"""A lens is either modelled exactly or unknown, by whichever way its calibration comes."""

import json
import math
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo

from girsdf_ros.arm.locator.pose import to_pixels, to_rays
from girsdf_ros.arm.locator.tags import sight_tags
from girsdf_ros.core.camera import (
    EQUIDISTANT,
    INVISIBLE,
    RATIONAL,
    Camera,
    guessed_camera,
    read_scene_camera,
)
from girsdf_ros.core.records import Gaze
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.nodes.base.messages import camera_info_message
from girsdf_ros.sources.bags.fields import camera_from
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.source import Frame
from test.locator.rig import LAYOUT, Session, Shot, matrix, thing

K = (-0.03, 0.02, -0.012, 0.002)
FISHEYE = Camera(1280, 960, 600.0, 602.0, 645.0, 476.0, K, model=EQUIDISTANT)
SIZE = FISHEYE.width, FISHEYE.height
UNSUPPORTED = [
    ("double_sphere", [-0.2, 0.6]),
    ("fov", [0.9, 0.0, 0.0, 0.0]),
    ("omni", [0.0] * 5),
    ("equidistant", []),
    ("equidistant", [*K, 0.1]),
    ("rational_polynomial", [0.1] * 12),
    ("rational_polynomial", [0.1] * 14),
]


def published(model, coefficients):
    info = CameraInfo(distortion_model=model, d=coefficients, k=matrix(FISHEYE).ravel())
    return camera_from(info, *SIZE)


def from_file(coefficients, **fields):
    fields |= {"camera_matrix": matrix(FISHEYE).tolist(), "dist_coefs": coefficients}
    return read_scene_camera(json.dumps(fields).encode(), SIZE)


@pytest.mark.parametrize("distortion", [K, (0.0,) * 4])
def test_the_fisheye_is_opencvs_out_to_the_corners(distortion):
    camera = replace(FISHEYE, distortion=distortion)
    pixels = np.vstack([np.random.default_rng(0).uniform(0, SIZE, (200, 2)), (0, 0), (645, 476)])
    rays = to_rays(camera, pixels)
    theirs = cv2.fisheye.distortPoints(
        rays[None, :, :2].copy(), matrix(camera), np.array(distortion)
    )
    assert np.abs(theirs[0] - pixels).max() < 0.001
    assert np.abs(to_pixels(camera, 3 * rays) - theirs[0]).max() < 0.001


def test_what_is_beside_or_behind_a_fisheye_is_not_folded_into_its_picture():
    camera, angles = replace(FISHEYE, distortion=(0, 0, 0, -0.01)), np.radians(range(80, 180))
    rays = np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    assert (to_pixels(camera, rays)[:, 0] > camera.width).all()


def test_a_fisheye_gives_the_head_and_an_object_to_millimetres_and_a_pinhole_would_not():
    shot = Shot(published("equidistant", K), head=(1.02, 0.1, 0.45))
    can = thing("can", 0.55, -0.18)
    image = shot.picture(things=[can])
    view = Session().frames(3, shot, image, [shot.seen(1, "can", can)])[-1]
    assert math.dist(view.head, shot.head) < 0.003
    assert math.dist(view.objects[0].centre[:2], (0.55, -0.18)) < 0.008
    pinhole = sight_tags(shot.info(0), published("plumb_bob", []), image, LAYOUT)
    assert pinhole.pose is None or math.dist(pinhole.pose.head, shot.head) > 0.01


@pytest.mark.parametrize(
    "fields",
    [
        {"distortion_model": "equidistant"},
        {"cam_type": "fisheye"},
        {"camera_model": "pinhole", "distortion_model": "Equidistant"},
        {"fisheye": True},
    ],
)
def test_a_file_that_names_a_fisheye_is_read_as_one(fields):
    assert from_file(K, **fields) == FISHEYE


@pytest.mark.parametrize(
    ("model", "given", "expected"),
    [
        ("", [], ((0.0,) * 8, RATIONAL)),
        ("plumb_bob", [*K, 0.1], ((*K, 0.1, 0, 0, 0), RATIONAL)),
        ("rational_polynomial", [0.1] * 8 + [0.0] * 6, ((0.1,) * 8, RATIONAL)),
        ("equidistant", [*K, 0.0], (K, EQUIDISTANT)),
    ],
)
def test_coefficients_that_are_zero_may_be_left_out_or_added(model, given, expected):
    camera = published(model, given)
    assert camera.known
    assert (camera.distortion, camera.model) == expected


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [*UNSUPPORTED, ("", K), ("plumb_bob", [0.1, 0.2]), ("plumb_bob", [math.nan] * 5)],
)
def test_any_other_published_lens_gives_no_pose_and_is_named(model, coefficients):
    # As the locator gets it: through the eye_tracker's own message.
    camera = camera_from(camera_info_message(1.0, published(model, coefficients)), *SIZE)
    seen = sight_tags(Shot().info(0), camera, np.zeros((64, 64), np.uint8), LAYOUT)
    assert seen.pose is None
    assert f"{camera.model!r} with these {len(coefficients)} coefficients" in seen.problem
    assert camera.fx == FISHEYE.fx


@pytest.mark.parametrize(("model", "coefficients"), UNSUPPORTED)
def test_any_other_lens_in_a_file_is_unknown(model, coefficients):
    assert not from_file(coefficients, distortion_model=model).known


@pytest.mark.parametrize(
    "camera", [FISHEYE, INVISIBLE, guessed_camera(*SIZE), published(*UNSUPPORTED[0])]
)
def test_a_lens_comes_back_from_a_bag_as_it_went_in(tmp_path, camera):
    picture = av.VideoFrame.from_ndarray(np.zeros((camera.height, camera.width, 3), np.uint8))
    gaze = Gaze(np.array([0.0, 0.01]), np.full((2, 2), 300.0))
    write_bag([Frame(0.0, camera, picture)], [gaze], tmp_path / "bag")
    assert next(open_recording(tmp_path / "bag").frames()).camera == camera
