"""A recording that a program holds as NumPy arrays."""

from collections.abc import Iterable, Iterator, Sized
from itertools import chain, zip_longest
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame
from numpy.typing import ArrayLike

from girsdf_ros.core.camera import (
    LARGEST_SIDE_PX,
    SMALLEST_SIDE_PX,
    default_camera,
    read_scene_camera,
)
from girsdf_ros.core.errors import UserError, check_choice, one_line
from girsdf_ros.core.records import LONGEST_PAUSE_S, Floats
from girsdf_ros.sources.recordings.gaze_series import GazeSeries
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.recordings.series import Series, gaze_rows
from girsdf_ros.sources.source import Frame

CHANNELS = ("rgb", "bgr")


class ArrayRecording(Recording):
    """Unlike other recordings, it can be read only once, since `images` may be an iterator."""

    def __init__(
        self,
        images: Iterable[ArrayLike],
        times: ArrayLike,
        gaze: ArrayLike,
        channels: str,
        scene_camera: Path | None,
    ) -> None:
        super().__init__(Path("the array"))
        check_choice("channels", channels, CHANNELS)
        self._channels, self._times = channels, _frame_times(times)
        if not isinstance(images, Iterable) or isinstance(images, str):
            raise UserError("frames must be a list, an array or an iterator of images.")
        if isinstance(images, Sized) and len(images) != len(self._times):
            raise UserError(f"There are {len(images)} frames and {len(self._times)} times.")
        pictures = (self._picture(image, number) for number, image in enumerate(images))
        if (first := next(pictures, None)) is None:
            raise UserError("There are no frames. An iterator can be used only once.")
        self._pictures = chain([first], pictures)
        size = first.width, first.height
        camera = read_scene_camera(scene_camera, size) if scene_camera else default_camera(*size)
        self._camera = camera.scaled_to(*size)
        rows = gaze_rows(*_gaze_table(gaze).T)
        self._gaze = GazeSeries(Series(self.path, lambda: [rows]))
        self._gaze.check(self._camera, (self._times[0], self._times[-1]))
        self.frame_count = len(self._times)

    def frames(self) -> Iterator[Frame]:
        camera = self._camera
        for number, (time, picture) in enumerate(zip_longest(self._times.tolist(), self._pictures)):
            if time is None or picture is None:
                count = f"over {number}" if time is None else number
                raise UserError(f"There are {count} frames and {len(self._times)} times.")
            if (picture.width, picture.height) != (camera.width, camera.height):
                raise UserError(
                    f"Frame {number} is {picture.width}x{picture.height}, and the first "
                    f"{camera.width}x{camera.height}. Give all in the size that gaze refers to."
                )
            yield Frame(time, camera, picture)

    def _picture(self, given: ArrayLike, number: int) -> VideoFrame:
        image = np.asarray(given)
        if image.ndim != 3 or image.shape[2] != 3:
            raise UserError(
                f"Frame {number} has the shape {image.shape}; give (height, width, 3) for each."
            )
        if image.dtype != np.uint8:
            raise UserError(f"Frame {number} is {image.dtype}; give uint8, from 0 to 255.")
        if not all(SMALLEST_SIDE_PX <= side <= LARGEST_SIDE_PX for side in image.shape[:2]):
            raise UserError(
                f"Frame {number} has the shape {image.shape}; give {SMALLEST_SIDE_PX} to "
                f"{LARGEST_SIDE_PX} pixels a side."
            )
        # Always a copy, since a camera's driver may fill the same array again.
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if self._channels == "rgb" else image.copy()
        return VideoFrame.from_numpy_buffer(np.asarray(bgr, np.uint8), "bgr24")


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "iufO":
            raise TypeError(f"it holds {array.dtype}")
        return array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise UserError(
            f"{name} must be an array of numbers, with times in seconds: {one_line(error)}."
        ) from error


def _frame_times(given: ArrayLike) -> Floats:
    times = _numbers(given, "times")
    if times.ndim != 1 or not len(times):
        raise UserError(f"times has the shape {times.shape}; give one number for each frame.")
    if not np.isfinite(times).all():
        raise UserError(f"times[{np.isfinite(times).argmin()}] is not finite; give seconds.")
    steps = np.diff(times)
    if (steps <= 0).any():
        raise UserError(
            f"times[{(steps <= 0).argmax() + 1}] is no later than the one before. Give frames in "
            "the order of their capture, with times as float64."
        )
    if len(steps) and np.median(steps) > LONGEST_PAUSE_S:
        raise UserError(f"Frames are typically {np.median(steps):g} apart; give times in seconds.")
    return times


def _gaze_table(given: ArrayLike) -> Floats:
    table = _numbers(given, "gaze")
    if table.ndim != 2 or table.shape[1] != 3 or not len(table):
        raise UserError(f"gaze has the shape {table.shape}; give a row of time, x, y a sample.")
    if not (timed := np.isfinite(table[:, 0])).all():
        raise UserError(f"gaze[{timed.argmin()}] has no time. Where gaze is lost, x and y are NaN.")
    return table
