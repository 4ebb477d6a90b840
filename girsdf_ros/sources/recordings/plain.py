"""Plain recordings: a folder that anyone can make from another eye tracker or a data set."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from girsdf_ros.core.camera import LARGEST_SIDE_PX, SMALLEST_SIDE_PX, guessed_camera
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Kind, Rows, has_column, read_chunks, refuse_rows
from girsdf_ros.sources.recordings.cloud import STAMP
from girsdf_ros.sources.recordings.gaze_series import GazeSeries
from girsdf_ros.sources.recordings.labels import LabelledScene, ObjectTable
from girsdf_ros.sources.recordings.metadata import calibration_in, read_description
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.recordings.series import Series, gaze_rows
from girsdf_ros.sources.recordings.video import Video
from girsdf_ros.sources.source import Frame

STEP_HZ = 30
"""The frame rate of a recording without video."""
SAME_TIME_S = 1e-6


class PlainRecording(Recording):
    frame_count: int

    @staticmethod
    def recognises(path: Path) -> bool:
        if (path / "scene.mp4").is_file():
            return True
        if (gaze := path / "gaze.csv").is_file():
            # Pupil Cloud's enrichments, which lie beside its recordings, have a gaze.csv too.
            return has_column(gaze, "time") or not has_column(gaze, STAMP)
        # A bag's folder holds an objects.csv too, once it is labelled.
        is_bag = (path / "metadata.yaml").exists() or any(path.glob("*.mcap"))
        return (path / "objects.csv").is_file() and not is_bag

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        gaze, video = path / "gaze.csv", path / "scene.mp4"
        if not gaze.exists():
            raise UserError(f"{path} lacks gaze.csv. Add it, with the columns time, x and y.")
        if not video.exists() and not (path / "objects.csv").exists():
            raise UserError(f"{path} has neither scene.mp4 nor objects.csv. Add one of them.")
        self._video = Video(video) if video.exists() else None
        size = self._video.size if self._video else (self._side("width"), self._side("height"))
        self._camera = (calibration_in(path, size) or guessed_camera(*size)).scaled_to(*size)
        self._gaze = GazeSeries(Series(gaze, partial(_read_gaze, gaze)))
        span = self._video.span if self._video else None
        self._start, end = self._gaze.check(self._camera, span)
        if self._video:
            self.frame_count = self._video.frame_count
            return
        self.frame_count = math.ceil((end - self._start - SAME_TIME_S) * STEP_HZ) + 1
        self.object_table = ObjectTable(path / "objects.csv")
        if self.object_table.first_time > end:
            raise UserError(
                f"{path / 'objects.csv'} has no object before the gaze ends, at {end:.2f} s. "
                "List the objects, on the clock of gaze.csv."
            )

    def frames(self) -> Iterator[Frame]:
        if not self._video:
            return self._frames_without_video()
        pictures = (picture for _, picture in self._video.frames())
        return (Frame(each.time or 0.0, self._camera, each) for each in pictures)

    def _frames_without_video(self) -> Iterator[Frame]:
        scene = LabelledScene(self.object_table or (), SAME_TIME_S)
        for step in range(self.frame_count):
            time = self._start + step / STEP_HZ
            yield Frame(time, self._camera, None, scene.at(time))

    def _side(self, name: str) -> int:
        try:
            pixels = float(str(read_description(self.path).get(name)))
        except ValueError:
            pixels = math.nan
        if not (SMALLEST_SIDE_PX <= pixels <= LARGEST_SIDE_PX and pixels.is_integer()):
            raise UserError(
                f"Without scene.mp4, {self.path / 'recording.json'} must give the scene's {name} "
                f"in pixels, {SMALLEST_SIDE_PX} to {LARGEST_SIDE_PX}, as in "
                '{"width": 1088, "height": 1080}.'
            )
        return int(pixels)


def _read_gaze(path: Path) -> Iterator[Rows]:
    columns = {"time": Kind.NUMBER, "x": Kind.NUMBER_OR_EMPTY, "y": Kind.NUMBER_OR_EMPTY}
    for rows in read_chunks(path, columns):
        empty_x, empty_y = np.isnan(rows["x"]), np.isnan(rows["y"])
        if empty_x.all() or empty_y.all():
            refuse_rows(path, rows, empty_x != empty_y, "gaze needs both x and y. Fill in both")
        yield gaze_rows(rows["time"], rows["x"], rows["y"])
