"""What Pupil Labs' formats share: a video in parts, each with a file of its frames' stamps."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from av import VideoFrame

from girsdf_ros.core.camera import default_camera
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Kind, read_chunks
from girsdf_ros.sources.recordings.gaze_series import LONGEST_RECORDING_S, GazeSeries
from girsdf_ros.sources.recordings.metadata import calibration_in
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.recordings.series import Series, refuse_rounded
from girsdf_ros.sources.recordings.video import Video
from girsdf_ros.sources.source import Frame

SPARE_STAMPS = 3
"""The largest difference allowed between an export's numbers of stamps and of frames."""


@dataclass(frozen=True)
class Part:
    video: Video
    stamps: np.ndarray

    def usable(self, ticks_per_s: float) -> np.ndarray:
        """A mask of the stamps that have a frame and are not outliers."""
        stamps = self.stamps
        usable: np.ndarray = np.abs(stamps - np.median(stamps)) <= LONGEST_RECORDING_S * ticks_per_s
        # Drop a stamp that is later than both of the next two, or they would seem out of order.
        usable[:-2] &= (stamps[:-2] <= stamps[1:-1]) | (stamps[:-2] <= stamps[2:])
        usable[self.video.frame_count :] = False
        return usable


class PupilRecording(Recording):
    ticks_per_s = 1e9
    """Stamps stay integers until the first frame's is subtracted, so that no precision is lost."""
    gaze_in_fractions = False
    padded = False
    """Whether gray frames stand in for the time that the camera was off."""
    _faults: tuple[UserError, ...] = ()

    def __init__(self, path: Path, parts: list[Part], gaze: Series) -> None:
        super().__init__(path)
        self._parts = parts
        size = parts[0].video.size
        if odd := [part.video.path for part in parts if part.video.size != size]:
            raise UserError(f"{odd[0]} differs in size from the first part. Use the originals.")
        sensor = calibration_in(path, size) or default_camera(*size)
        self._camera = sensor.scaled_to(*size)
        if (first := next(self._pictures(), None)) is None:
            raise UserError(f"The video in {path} is blank. Record with the scene camera attached.")
        self._origin = first[0]
        # Gaze stays in the sensor's pixels when someone shrinks the video.
        across, down = (1, 1) if self.gaze_in_fractions else (sensor.width, sensor.height)
        scale = (size[0] / across, size[1] / down)
        self._gaze = GazeSeries(gaze, self._origin, self.ticks_per_s, scale)
        stamps = np.concatenate([part.stamps[part.usable(self.ticks_per_s)] for part in parts])
        # This includes any padding after the first real frame, which only decoding would reveal.
        self.frame_count = int((stamps >= self._origin).sum())
        self._gaze.check(self._camera, (0.0, self._seconds(stamps.max())))

    def frames(self) -> Iterator[Frame]:
        for stamp, picture in self._pictures():
            yield Frame(self._seconds(stamp), self._camera, picture)
        for fault in self._faults:
            logging.getLogger(__name__).warning("girsdf: left out a part: %s", fault)

    def _readable_parts(
        self, videos: Iterable[Path], stamps_of: Callable[[Path], np.ndarray]
    ) -> list[Part]:
        """Skips a part that is missing or unfinished. `frames` warns of it at the end."""
        parts = []
        for video in videos:
            try:
                # A camera that was unplugged at once leaves a part with nothing in it.
                if len(stamps := stamps_of(video)):
                    parts.append(Part(Video(video), stamps))
            except UserError as fault:
                self._faults += (fault,)
        if self._faults and not parts:
            raise self._faults[0]
        return parts

    def _seconds(self, stamp: float) -> float:
        return float((stamp - self._origin) / self.ticks_per_s)

    def _pictures(self) -> Iterator[tuple[float, VideoFrame]]:
        latest = None
        for part in self._parts:
            usable = part.usable(self.ticks_per_s)
            for index, picture in part.video.frames():
                if index >= len(usable) or not usable[index]:
                    continue
                stamp = part.stamps[index]
                if (latest is None or stamp > latest) and not (self.padded and _is_gray(picture)):
                    latest = stamp
                    yield stamp, picture


def exported_part(video_path: Path, table: Path, column: str, kind: Kind) -> Part:
    """A video whose stamps are in a table, a row for each frame."""
    chunks = [rows[column].copy() for rows in read_chunks(table, {column: kind})]
    return matched_part(video_path, table, np.sort(np.concatenate(chunks or [np.empty(0)])))


def matched_part(video_path: Path, stamps_path: Path, stamps: np.ndarray) -> Part:
    refuse_rounded(stamps_path, len(np.unique(stamps)), len(stamps))
    video = Video(video_path)
    if not len(stamps) or abs(len(stamps) - video.frame_count) > SPARE_STAMPS:
        raise UserError(
            f"{stamps_path} has {len(stamps)} stamps, but {video_path.name} has "
            f"{video.frame_count} frames. Use both as they were exported, from one export."
        )
    return Part(video, stamps)


def _is_gray(picture: VideoFrame) -> bool:
    """Whether the frame is flat gray padding. A covered lens gives black, which is not padding."""
    plane = picture.planes[0]
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
    grid = rows[::16, : picture.width : 16]
    darkest, brightest = int(grid.min()), int(grid.max())
    return brightest - darkest <= 8 and 48 < darkest < 208
