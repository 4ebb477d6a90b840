"""Converts between our records and the fields of messages, whether rclpy's or rosbags'."""

from typing import Any

import numpy as np

from girsdf_ros.core.camera import Camera, default_camera, guessed_camera, plausible
from girsdf_ros.core.records import SceneObject


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * 10**9 + stamp.nanosec)


def gaze_point(message: Any) -> tuple[float, float]:
    """The x and y of a Gaze or a PointStamped."""
    point = getattr(message, "point", message)
    return point.x, point.y


def objects_from(messages: list[Any]) -> tuple[SceneObject, ...]:
    return tuple(
        SceneObject(m.id, m.label, tuple(m.box.tolist()), m.view, m.grasp, m.held) for m in messages
    )


def object_fields(item: SceneObject) -> dict[str, Any]:
    return vars(item) | {"box": np.array(item.box, dtype=float)}


def camera_fields(camera: Camera) -> dict[str, Any]:
    """The fields of a CameraInfo. By ROS's convention, a zero matrix means uncalibrated."""
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    # A lens model that we do not implement is passed on unchanged, since other tools may know it.
    calibrated = camera.known or not camera.modelled
    matrix *= calibrated
    return {
        "width": camera.width,
        "height": camera.height,
        "distortion_model": camera.model if calibrated else "",
        "d": np.array(camera.distortion if calibrated else (), float),
        "k": matrix.ravel(),
        "r": np.eye(3).ravel() * calibrated,
        "p": np.column_stack([matrix, np.zeros(3)]).ravel(),
    }


def camera_from(info: Any | None, width: int, height: int) -> Camera:
    """The camera of an image of this size, given its CameraInfo, if there is one."""
    if info is None:
        return default_camera(width, height)
    fx, _, cx, _, fy, cy, *_ = info.k.tolist()
    if not plausible(fx, fy, cx, cy):
        return guessed_camera(width, height)
    size = (info.width or width, info.height or height)
    camera = Camera(*size, fx, fy, cx, cy).with_lens(info.distortion_model, info.d.tolist())
    return camera.scaled_to(width, height)
