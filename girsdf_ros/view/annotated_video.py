"""Writes the overlay as an H.264 video."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Intention, Pixels, ScoredObjects
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.sources.source import Frame
from girsdf_ros.view import overlay

SUFFIXES = (".mp4", ".mkv", ".mov")
MARK = "Annotated by girsdf"
TICK = Fraction(1, 1000)


@contextmanager
def annotated_video(path: Path) -> Iterator["FrameWriter"]:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot write a video as {path.name}; end its name in .mp4.")
    if path.is_file() and not _is_annotated(path):
        raise UserError(f"{path} exists and is not a video that girsdf drew; choose another name.")
    with whole_or_nothing(path) as draft, av.open(str(draft), "w") as container:
        container.metadata["comment"] = MARK
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "crf": "25"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = TICK
        yield FrameWriter(container, stream)
        container.mux(stream.encode())


class FrameWriter:
    def __init__(self, container: OutputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self._to_bgr, self._to_yuv = Scaler(), VideoReformatter()
        self._start, self._ticks = 0.0, -1

    def __call__(
        self,
        frame: Frame,
        gaze_map: Pixels,
        scored: ScoredObjects,
        intention: Intention,
        beside: Pixels | None = None,
    ) -> None:
        """`beside` is a BGR picture of the frame's height, to put to the right of it."""
        if frame.picture is None:
            image = overlay.backdrop(frame.camera.width, frame.camera.height)
        else:
            image = self._to_bgr(frame.picture)
        overlay.draw(image, gaze_map, scored, intention)
        if beside is not None:
            image = np.hstack([image, beside])
        stream, codec = self._stream, self._stream.codec_context
        if self._ticks < 0:
            self._start = frame.time
            # H.264 takes even sizes only.
            codec.height, codec.width = (side // 2 * 2 for side in image.shape[:2])
        picture = av.VideoFrame.from_ndarray(image, "bgr24")
        picture = self._to_yuv.reformat(picture, codec.width, codec.height, "yuv420p")
        self._ticks = max(self._ticks + 1, round((frame.time - self._start) / TICK))
        picture.pts, picture.time_base = self._ticks, TICK
        self._container.mux(stream.encode(picture))


def _is_annotated(path: Path) -> bool:
    try:
        with av.open(str(path)) as container:
            return MARK in container.metadata.values()
    except av.FFmpegError:
        return not path.stat().st_size
