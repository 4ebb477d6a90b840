"""Frames from the messages of a bag or a driver."""

from typing import Any

from av import VideoFrame

from girsdf_ros.core.camera import LARGEST_SIDE_PX, SMALLEST_SIDE_PX
from girsdf_ros.sources.bags.fields import camera_from, objects_from
from girsdf_ros.sources.bags.images import BadFrameError, to_bgr
from girsdf_ros.sources.source import Frame


def frame_from(message: Any, time: float, camera_info: Any | None) -> Frame:
    """`message` is an Image, a CompressedImage or, where there is no video, a ScoredObjects."""
    if hasattr(message, "objects"):
        size = (message.info.width, message.info.height)
        picture, objects = None, objects_from(message.objects)
    else:
        picture, objects = VideoFrame.from_numpy_buffer(to_bgr(message), "bgr24"), ()
        size = (picture.width, picture.height)
    if min(size) < SMALLEST_SIDE_PX:
        raise BadFrameError(f"it is only {size[0]}x{size[1]} pixels")
    if max(size) > LARGEST_SIDE_PX:
        raise BadFrameError(f"it is {size[0]}x{size[1]} pixels, and {LARGEST_SIDE_PX} is the most")
    return Frame(time, camera_from(camera_info, *size), picture, objects)
