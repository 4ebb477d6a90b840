"""Converts records to ROS messages and back."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from girsdf import msg
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from std_msgs.msg import Header

from girsdf_ros.core import topics
from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import (
    Action,
    AlignedGaze,
    CloseUp,
    Floats,
    FrameInfo,
    Gaze,
    GazeMap,
    HeadMotion,
    Intention,
    Pixels,
    Scene,
    SceneObject,
    ScoredObjects,
)
from girsdf_ros.sources.bags.fields import camera_fields, object_fields, objects_from

_INFO = tuple(msg.FrameInfo.get_fields_and_field_types())


def header(time: float, frame_id: str = topics.CAMERA_FRAME) -> Header:
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def time_of(header: Header) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def image_message(time: float, image: Pixels, compress: bool = False) -> Image:
    """`compress` gives the encoding "jpeg", which only our own nodes can read."""
    content = image
    if compress:
        # Not at the top: fusion and the arm's nodes would load OpenCV and FFmpeg for nothing.
        from girsdf_ros.sources.bags.images import to_jpeg

        content = to_jpeg(image)
    message = Image(
        header=header(time),
        height=image.shape[0],
        width=image.shape[1],
        encoding="jpeg" if compress else "bgr8" if image.ndim == 3 else "mono8",
        step=image[0].size,
    )
    # In place: the constructor would copy the pixels twice more.
    message.data.frombytes(content.ravel().data)
    return message


def image_from(message: Image) -> Pixels:
    if message.encoding == "jpeg":
        import cv2

        data = np.frombuffer(message.data, np.uint8)
        return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.uint8)
    channels = (3,) if message.encoding == "bgr8" else ()
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, *channels)


def camera_info_message(time: float, camera: Camera) -> CameraInfo:
    fields = camera_fields(camera)
    return CameraInfo(header=header(time), **fields | {"d": _doubles(fields["d"])})


def _doubles(values: Floats) -> "array[float]":
    return array("d", np.asarray(values, dtype=float).tobytes())


def about(info: FrameInfo) -> dict[str, object]:
    """The `header` and `info` fields of a message about one frame."""
    fields = {name: value for name, value in vars(info).items() if name != "time"}
    return {"header": header(info.time), "info": msg.FrameInfo(**fields)}


def info_from(message: Any) -> FrameInfo:
    info = message.info
    return FrameInfo(time_of(message.header), **{name: getattr(info, name) for name in _INFO})


def _window_message(gaze: Gaze, rate_hz: float, time: float) -> msg.GazeWindow:
    return msg.GazeWindow(age=_doubles(time - gaze.time), xy=_doubles(gaze.xy), rate_hz=rate_hz)


def _window(message: msg.GazeWindow, time: float) -> Gaze:
    return Gaze(time - np.asarray(message.age), np.asarray(message.xy).reshape(-1, 2))


def _object_messages(objects: tuple[SceneObject, ...]) -> list[msg.SceneObject]:
    return [msg.SceneObject(**object_fields(o)) for o in objects]


def scene_message(scene: Scene, compress: bool = False) -> msg.Scene:
    time = scene.info.time
    message = msg.Scene(
        **about(scene.info),
        image=Image() if scene.image is None else image_message(time, scene.image, compress),
        gaze=_window_message(scene.gaze, scene.gaze_rate_hz, time),
        objects=_object_messages(scene.objects),
    )
    if scene.close_up:
        message.close_up = image_message(time, scene.close_up.image, compress)
        message.close_up_box = np.array(scene.close_up.box)
    return message


def scene_from(message: msg.Scene) -> Scene:
    info = info_from(message)
    image = image_from(message.image) if message.image.width else None
    gaze = _window(message.gaze, info.time)
    close_up = None
    if message.close_up.width:
        close_up = CloseUp(image_from(message.close_up), tuple(message.close_up_box.tolist()))
    return Scene(info, image, gaze, message.gaze.rate_hz, objects_from(message.objects), close_up)


def aligned_gaze_message(aligned: AlignedGaze) -> msg.AlignedGaze:
    time = aligned.info.time
    return msg.AlignedGaze(
        **about(aligned.info),
        gaze=_window_message(aligned.gaze, aligned.gaze_rate_hz, time),
        window_s=aligned.window_s,
        frame_age=_doubles(time - aligned.motion.time),
        to_present=_doubles(aligned.motion.to_present),
    )


def aligned_gaze_from(message: msg.AlignedGaze) -> AlignedGaze:
    info = info_from(message)
    motion = HeadMotion(
        info.time - np.asarray(message.frame_age), np.asarray(message.to_present).reshape(-1, 3, 3)
    )
    gaze = _window(message.gaze, info.time)
    return AlignedGaze(info, gaze, message.gaze.rate_hz, message.window_s, motion)


def gaze_map_from(message: msg.GazeMap) -> GazeMap:
    return GazeMap(aligned_gaze_from(message.aligned), image_from(message.image), message.sigma_deg)


def scored_objects_message(scored: ScoredObjects) -> msg.ScoredObjects:
    return msg.ScoredObjects(
        **about(scored.info),
        gaze_fresh=scored.gaze_fresh,
        gaze=np.array(scored.gaze),
        objects=_object_messages(scored.objects),
    )


def scored_objects_from(message: msg.ScoredObjects) -> ScoredObjects:
    return ScoredObjects(
        info_from(message),
        objects_from(message.objects),
        message.gaze_fresh,
        tuple(message.gaze.tolist()),
    )


_SAME_IN_BOTH = (
    "object_id",
    "label",
    "p_target",
    "p_grasp",
    "commit_id",
    "commit_progress",
    "live",
)


def intention_message(intention: Intention) -> msg.Intention:
    x0, y0, x1, y1 = (max(0, round(side)) for side in intention.box)
    return msg.Intention(
        header=header(intention.time),
        action=int(intention.action),
        committed=intention.committed,
        box=RegionOfInterest(x_offset=x0, y_offset=y0, width=x1 - x0, height=y1 - y0),
        **{name: getattr(intention, name) for name in _SAME_IN_BOTH},
    )


def intention_from(message: msg.Intention) -> Intention:
    box = message.box
    return Intention(
        time=time_of(message.header),
        # Anyone may publish here, and a value that we do not know must not end a node.
        action=Action(message.action) if message.action <= Action.GRASP else Action.NONE,
        box=(box.x_offset, box.y_offset, box.x_offset + box.width, box.y_offset + box.height),
        **{name: getattr(message, name) for name in _SAME_IN_BOTH},
    )
