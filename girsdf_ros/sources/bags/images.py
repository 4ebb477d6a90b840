"""Decodes image messages to BGR pixels, and encodes pixels as JPEG."""

from typing import Any

import cv2
import numpy as np
from rosbags.image.image import ENCODINGMAP, convert_color

from girsdf_ros.core.records import Pixels

JPEG_FORMAT = "bgr8; jpeg compressed bgr8"
JPEG_QUALITY = 90
# What cv_bridge calls an image when it is told no encoding.
OPENCV_NAMES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}


class BadFrameError(Exception):
    """A message that holds no usable frame; the text says why."""


def to_jpeg(image: Pixels) -> Pixels:
    data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
    return np.asarray(data, np.uint8).ravel()


def to_bgr(message: Any) -> Pixels:
    data = np.frombuffer(message.data, np.uint8)
    if not data.size:
        raise BadFrameError("it has no data")
    try:
        image = _decompress(message, data) if hasattr(message, "format") else _raw(message, data)
    except cv2.error as error:
        raise BadFrameError(f"OpenCV refuses it: {error.err}") from error
    return np.ascontiguousarray(image, np.uint8)


def _decompress(message: Any, data: Pixels) -> np.ndarray:
    # EXIF orientation is ignored, since gaze refers to the pixels as stored.
    image = cv2.imdecode(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise BadFrameError(f"its data ({message.format!r}) is corrupt, or neither JPEG nor PNG")
    return image


def _raw(message: Any, data: Pixels) -> np.ndarray:
    encoding = OPENCV_NAMES.get(message.encoding, message.encoding)
    if encoding not in ENCODINGMAP:
        raise BadFrameError(f"its encoding, {encoding!r}, is no colour or grey one such as bgr8")
    _, _, depth, channels = ENCODINGMAP[encoding]
    dtype = np.dtype(depth).newbyteorder(">" if message.is_bigendian else "<")
    rows = message.height * 3 // 2 if encoding in ("nv12", "nv21") else message.height
    row_bytes = message.width * channels * dtype.itemsize
    step = message.step or row_bytes
    if not 0 < row_bytes <= step or data.size != rows * step:
        raise BadFrameError(
            f"its {data.size} bytes are not {message.width}x{message.height} {encoding} "
            f"with a step of {message.step}"
        )
    # rosbags-image's own reader takes no notice of the padding after each row.
    strides = (step, channels * dtype.itemsize, dtype.itemsize)
    image = np.ndarray((rows, message.width, channels), dtype, data, strides=strides)
    return convert_color(image.astype(depth, copy=False), encoding, "bgr8")
