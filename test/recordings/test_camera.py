import json
from dataclasses import replace

import pytest

from girsdf_ros.core.camera import (
    INVISIBLE,
    NEON,
    Camera,
    read_neon_calibration,
    read_scene_camera,
)
from girsdf_ros.core.errors import UserError
from test.recordings.layouts import calibration_bin, scene_camera_json

MATRIX = [[500, 0, 330], [0, 501, 235], [0, 0, 1]]


@pytest.mark.parametrize("model", [INVISIBLE, NEON])
def test_scene_camera_json_tells_its_size_by_the_principal_point(model):
    assert read_scene_camera(scene_camera_json(model).encode()) == model
    assert read_scene_camera(scene_camera_json(model).encode(), (400, 300)) == model


def test_another_camera_takes_the_size_of_its_video_and_may_have_five_coefficients():
    text = json.dumps({"camera_matrix": MATRIX, "distortion_coefficients": [1, 2, 3, 4, 5]})
    expected = Camera(640, 480, 500, 501, 330, 235, (1, 2, 3, 4, 5, 0, 0, 0))
    assert read_scene_camera(text.encode(), (640, 480)) == expected
    with pytest.raises(UserError, match="principal point"):
        read_scene_camera(text.encode(), (200, 150))


def test_scaling_keeps_the_field_of_view_and_the_distortion():
    half = {name: getattr(NEON, name) / 2 for name in ("width", "height", "fx", "fy", "cx", "cy")}
    assert NEON.scaled_to(800, 600) == replace(NEON, **half)


def test_neon_calibration_is_read_from_bytes():
    assert read_neon_calibration(calibration_bin(NEON)) == NEON


@pytest.mark.parametrize("data", [b"", calibration_bin(NEON)[:400], bytes(803), b"\xff" * 803])
def test_a_damaged_neon_calibration_is_refused(data):
    with pytest.raises(UserError, match=r"calibration\.bin"):
        read_neon_calibration(data)


@pytest.mark.parametrize(
    "fields",
    [
        [],
        {"camera_matrix": MATRIX},
        {"camera_matrix": [1, 2], "dist_coefs": [0] * 8},
        {"camera_matrix": MATRIX, "dist_coefs": [0] * 3},
        {"camera_matrix": list(zip(*MATRIX, strict=True)), "dist_coefs": [0] * 8},
    ],
)
def test_a_faulty_scene_camera_json_is_refused(fields):
    with pytest.raises(UserError, match=r"scene_camera\.json"):
        read_scene_camera(json.dumps(fields).encode())
