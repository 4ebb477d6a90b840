"""Writes the overlay as an H.264 video."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Intention, Pixels, ScoredObjects
from girsdf_ros.sources.pairing import Scaler
from girsdf_ros.sources.source import Frame
from girsdf_ros.view import overlay

SUFFIXES = (".mp4", ".mkv", ".mov")
MARK = "Annotated by girsdf"
TICK = Fraction(1, 1000)


class AddFrame(Protocol):
    def __call__(
        self,
        frame: Frame,
        gaze_map: Pixels,
        scored: ScoredObjects,
        meant: Intention,
        beside: Pixels | None = None,
    ) -> None:
        """`beside` is a BGR picture of the frame's height, to put to the right of it."""


@contextmanager
def annotated_video(path: Path) -> Iterator[AddFrame]:
    """Yields a function that takes a frame, its gaze map, its objects and its intention."""
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot write a video as {path.name}; end its name in .mp4.")
    if path.is_file() and not _is_annotated(path):
        raise UserError(f"{path} exists and is not a video that girsdf drew; choose another name.")
    with whole_or_nothing(path) as draft, av.open(str(draft), "w") as container:
        container.metadata["comment"] = MARK
        stream = container.add_stream("libx264", 30, {"preset": "superfast", "crf": "25"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = TICK
        to_bgr, to_yuv = Scaler(), VideoReformatter()
        start, ticks = 0.0, -1

        def add(
            frame: Frame,
            gaze_map: Pixels,
            scored: ScoredObjects,
            meant: Intention,
            beside: Pixels | None = None,
        ) -> None:
            nonlocal start, ticks
            if frame.picture is None:
                image = overlay.backdrop(frame.camera.width, frame.camera.height)
            else:
                image = to_bgr(frame.picture)
            overlay.draw(image, gaze_map, scored, meant)
            if beside is not None:
                image = np.hstack([image, beside])
            if ticks < 0:
                # H.264 takes even sizes only.
                start = frame.time
                stream.height, stream.width = (side // 2 * 2 for side in image.shape[:2])
            picture = av.VideoFrame.from_ndarray(image, "bgr24")
            picture = to_yuv.reformat(picture, stream.width, stream.height, "yuv420p")
            ticks = max(ticks + 1, round((frame.time - start) / TICK))
            picture.pts, picture.time_base = ticks, TICK
            container.mux(stream.encode(picture))

        yield add
        container.mux(stream.encode())


def _is_annotated(path: Path) -> bool:
    try:
        with av.open(str(path)) as container:
            return MARK in container.metadata.values()
    except av.FFmpegError:
        return not path.stat().st_size
