"""A recording encoded as the phone would send it: H.264 without B-frames."""

import itertools
import os
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.video.frame import PictureType

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.source import Frame

AHEAD_S = 15.0
"""How far the encoder stays ahead of playback."""
KEY_PERIOD_S = 0.5
"""The longest that a client joining mid-stream waits for a picture."""
SPS, PPS = 7, 8


@dataclass(frozen=True)
class Picture:
    time: float
    key: bool
    position: int
    size: int


class Tape:
    """Times are seconds from the first frame. The video is kept in an unnamed temporary file."""

    def __init__(self, recording: Recording) -> None:
        frames = recording.frames()
        if (first := next(frames, None)) is None:
            raise UserError(f"{recording.path} has no frames; give a recording that has some.")
        chunks = [Gaze(), *recording.gaze()]
        self.gaze = Gaze(
            np.concatenate([chunk.time for chunk in chunks]) - first.time,
            np.concatenate([chunk.xy for chunk in chunks]),
        )
        self.camera = first.camera
        self.complete = False
        """Whether `pictures` has stopped growing."""
        self.pictures: list[Picture] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._played_s = 0.0
        self._closed = threading.Event()
        self._encoding = self._encode(itertools.chain([first], frames), first.time)
        for picture in self._encoding:
            if picture.time > AHEAD_S:
                break
        else:
            self.complete = True
        self.parameter_sets = [u for u in self.units(self.pictures[0]) if u[0] & 31 in (SPS, PPS)]

    @property
    def duration_s(self) -> float:
        """The length of the video encoded so far, including the last picture's frame period."""
        return self.pictures[-1].time + 1 / 30

    def units(self, picture: Picture) -> list[bytes]:
        """The picture's NAL units, without start codes."""
        self._played_s = picture.time
        data = os.pread(self._file.fileno(), picture.size, picture.position)
        return [unit.rstrip(b"\0") for unit in data.split(b"\0\0\1")[1:]]

    def encode_rest(self) -> None:
        """Keeps ahead of playback until the recording ends or the tape is closed."""
        for picture in self._encoding:
            while picture.time > self._played_s + AHEAD_S and not self._closed.is_set():
                self._closed.wait(0.1)
            if self._closed.is_set():
                return
        self.complete = True

    def close(self) -> None:
        self._closed.set()

    def _encode(self, frames: Iterator[Frame], start: float) -> Iterator[Picture]:
        encoder = av.CodecContext.create("libx264", "w")
        # 4:2:0 needs even sides.
        width, height = self.camera.width // 2 * 2, self.camera.height // 2 * 2
        encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
        encoder.time_base, encoder.framerate = Fraction(1, 30), Fraction(30)
        encoder.options = {
            "preset": "ultrafast",
            "tune": "zerolatency",
            "crf": "23",
            "maxrate": "6M",
            "bufsize": "3M",
            "forced-idr": "1",
        }
        blank = av.VideoFrame.from_ndarray(np.full((2, 2, 3), 128, np.uint8), format="rgb24")
        next_key = start
        for index, frame in enumerate(frames):
            image = (frame.picture or blank).reformat(width, height, "yuv420p")
            image.pts, image.time_base = index, encoder.time_base
            image.pict_type = PictureType.NONE
            if frame.time >= next_key:
                image.pict_type, next_key = PictureType.I, frame.time + KEY_PERIOD_S
            (packet,) = encoder.encode(image)
            position = self._file.tell()
            self._file.write(bytes(packet))
            self._file.flush()
            picture = Picture(frame.time - start, packet.is_keyframe, position, packet.size)
            self.pictures.append(picture)
            yield picture
