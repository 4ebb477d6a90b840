"""Recordings that Pupil Player has converted in place, and its exports."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Kind, Rows, read_chunks
from girsdf_ros.core.records import Floats
from girsdf_ros.sources.recordings.metadata import read_json
from girsdf_ros.sources.recordings.native import BAD_DTYPE_ERRORS, native_gaze
from girsdf_ros.sources.recordings.pupil import PupilRecording, exported_part, matched_part
from girsdf_ros.sources.recordings.series import Series, gaze_rows

LEAST_CONFIDENCE = 0.6
"""Pupil Player's default threshold. Gaze with less confidence counts as lost."""
FARTHEST_S = 4e9
EXPORT = "Export from Pupil Player with the World Video and Raw Data exporters on."


class PlayerFolder(PupilRecording):
    """Player renames the videos and restamps them, but leaves the phone's gaze files alone."""

    @staticmethod
    def recognises(path: Path) -> bool:
        return (path / "info.player.json").is_file()

    def __init__(self, path: Path) -> None:
        infos = [path / f"info.{model}.json" for model in ("invisible", "neon")]
        if (info := next(filter(Path.exists, infos), None)) is None:
            raise UserError(
                f"{path} lacks info.invisible.json, as Pupil Core recordings do. {EXPORT} "
                "Then give the export's folder."
            )
        start = read_json(info).get("start_time")
        if not isinstance(start, int) or not 0 <= start < 2**62:
            raise UserError(f"{info} lacks start_time in nanoseconds. Restore it from a copy.")

        def stamps_of(video: Path) -> np.ndarray:
            seconds = _load_stamps(path / f"{video.stem}_timestamps.npy")
            # Clipping prevents an overflow; such a stamp is still an outlier, and is dropped later.
            return start + np.rint(seconds.clip(-FARTHEST_S, FARTHEST_S) * 1e9).astype("i8")

        videos = (v for v in sorted(path.glob("*.mp4")) if re.fullmatch(r"world(_\d+)?", v.stem))
        if not (parts := self._readable_parts(videos, stamps_of)):
            raise UserError(f"{path} lacks its scene video, world.mp4. Restore it from a copy.")
        super().__init__(path, parts, native_gaze(path))


class PlayerExport(PupilRecording):
    ticks_per_s = 1.0
    gaze_in_fractions = True
    padded = True

    @staticmethod
    def recognises(path: Path) -> bool:
        return (path / "gaze_positions.csv").is_file() or (
            (path / "world.mp4").is_file() and not (path / "gaze.csv").exists()
        )

    def __init__(self, path: Path) -> None:
        gaze, video = path / "gaze_positions.csv", path / "world.mp4"
        array, table = path / "world_timestamps.npy", path / "world_timestamps.csv"
        for needed in (gaze, video, array if array.exists() else table):
            if not needed.exists():
                raise UserError(f"{path} lacks {needed.name}. {EXPORT}")
        if array.exists():
            part = matched_part(video, array, _load_stamps(array))
        else:
            part = exported_part(video, table, "timestamps [seconds]", Kind.NUMBER)
        super().__init__(path, [part], Series(gaze, partial(_read_gaze, gaze)))


def _load_stamps(path: Path) -> Floats:
    try:
        # Mapped, so that a damaged header cannot ask for more memory than the file has bytes.
        return np.asarray_chkfinite(np.lib.format.open_memmap(path, "r"), float).flatten()
    except (*BAD_DTYPE_ERRORS, FileNotFoundError, TokenError) as error:
        raise UserError(
            f"{path} is missing, cut short or damaged. Restore it from a copy."
        ) from error


def _read_gaze(path: Path) -> Iterator[Rows]:
    values = dict.fromkeys(["norm_pos_x", "norm_pos_y", "confidence"], Kind.NUMBER_OR_EMPTY)
    for rows in read_chunks(path, {"gaze_timestamp": Kind.NUMBER, **values}):
        seen = rows["confidence"] >= LEAST_CONFIDENCE
        # Player's origin is at the bottom left.
        yield gaze_rows(rows["gaze_timestamp"], rows["norm_pos_x"], 1 - rows["norm_pos_y"], seen)
