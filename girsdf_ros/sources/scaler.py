"""Turns decoded video frames into arrays."""

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import Pixels


class Scaler:
    """Scales and converts to BGR in one pass, reusing FFmpeg's set-up from frame to frame."""

    def __init__(self, long_side: int | None = None) -> None:
        self._long_side = long_side
        self._reformatter = VideoReformatter()

    def __call__(self, picture: VideoFrame) -> Pixels:
        width, height = picture.width, picture.height
        if self._long_side:
            width, height = fit_size(width, height, self._long_side)
        # By default, FFmpeg wakes a thread on every core for half a millisecond of work.
        scaled = self._reformatter.reformat(
            picture, width, height, "bgr24", interpolation="AREA", threads=1
        )
        return np.ascontiguousarray(scaled.to_ndarray(), dtype=np.uint8)
