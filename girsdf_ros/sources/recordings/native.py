"""Recordings as the Invisible and Neon Companion apps write them."""

import re
from ast import literal_eval
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.documents import read_bytes
from girsdf_ros.core.files.tables import CHUNK_ROWS, Rows
from girsdf_ros.sources.recordings.pupil import PupilRecording
from girsdf_ros.sources.recordings.series import Series, gaze_rows

SCENE = "(?:PI world|Neon Scene Camera) v1"
STAMP = np.dtype("<i8")
WORN = np.dtype("u1")
LARGEST_LAYOUT_BYTES = 10_000
BAD_DTYPE_ERRORS = (ValueError, TypeError, SyntaxError, OverflowError)
"""Raised for a damaged dtype stored as a Python literal, in a .dtype file or a .npy header."""
AGAIN = "Copy the whole recording from the phone, or download it from Pupil Cloud, again."


class NativeRecording(PupilRecording):
    @staticmethod
    def recognises(path: Path) -> bool:
        # Pupil Player renames the scene videos of a folder that it converts, but not the gaze.
        stream = SCENE if (path / "info.player.json").exists() else f"(?:{SCENE}|gaze)"
        return path.is_dir() and bool(_parts(path, stream))

    def __init__(self, path: Path) -> None:
        videos = (stem.with_suffix(".mp4") for stem in _parts(path, SCENE))
        if not (parts := self._readable_parts(videos, _frame_stamps)):
            raise UserError(f"{path} lacks a scene video. {AGAIN}")
        super().__init__(path, parts, native_gaze(path))


def _frame_stamps(video: Path) -> np.ndarray:
    stamps = np.fromfile(_needed(video.with_suffix(".time")), STAMP)
    if len(stamps):
        _needed(video)
    return stamps


def native_gaze(folder: Path) -> Series:
    """Pupil Cloud's 200 Hz gaze if it is there, or else what the phone computed."""
    stems = phone_stems = _parts(folder, "gaze")
    if all((folder / f"gaze_200hz.{suffix}").exists() for suffix in ("raw", "time")):
        stems = [folder / "gaze_200hz"]
    if not stems:
        raise UserError(f"{folder} lacks its gaze, 'gaze ps1.raw'. {AGAIN}")
    # Older downloads have 200 Hz gaze, but only the phone's own worn flags.
    needs_phone_flags = stems != phone_stems and not _worn_path(stems[0]).exists()
    changes = _worn_changes(phone_stems if needs_phone_flags else [])
    return Series(stems[0].with_suffix(".raw"), partial(_read_gaze, stems, changes))


def _worn_path(stem: Path) -> Path:
    return stem.with_name(f"{stem.name.replace('gaze', 'worn')}.raw")


def _worn_changes(stems: list[Path]) -> np.ndarray:
    """The stamps at which the worn flag changes. The first is when the glasses come off."""
    changes: list[int] = []
    for stem in stems:
        if _worn_path(stem).exists() and (times := stem.with_suffix(".time")).exists():
            stamps = np.fromfile(times, STAMP)
            worn = np.fromfile(_worn_path(stem), WORN, len(stamps)) != 0
            changes.extend(stamps[np.flatnonzero(np.diff(worn, prepend=len(changes) % 2 == 0))])
    return np.array(changes, STAMP)


def _parts(folder: Path, stream: str) -> list[Path]:
    """The paths of a stream's parts, in order and without their suffixes."""
    pattern = re.compile(rf"({stream} ps(\d+))\.(?:raw|time|mp4)")
    matches = filter(None, (pattern.fullmatch(path.name) for path in folder.iterdir()))
    return [folder / stem for _, stem in sorted({(int(match[2]), match[1]) for match in matches})]


def _needed(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"{path.parent} lacks '{path.name}'. {AGAIN}")
    return path


def _read_gaze(stems: list[Path], worn_changes: np.ndarray) -> Iterator[Rows]:
    # Pupil's own reader is not used: it holds everything in memory, and if one part has more
    # samples than stamps, or fewer, it gives every later part the wrong stamps.
    for stem in stems:
        layout, x, y = _gaze_layout(stem)
        raw, times = (_needed(stem.with_suffix(suffix)) for suffix in (".raw", ".time"))
        worn_path = _worn_path(stem)
        count = min(raw.stat().st_size // layout.itemsize, times.stat().st_size // STAMP.itemsize)
        for start in range(0, count, CHUNK_ROWS):
            size = min(CHUNK_ROWS, count - start)
            stamps = np.fromfile(times, STAMP, size, offset=start * STAMP.itemsize)
            points = np.fromfile(raw, layout, size, offset=start * layout.itemsize)
            worn = worn_changes.searchsorted(stamps, side="right") % 2 == 0
            if worn_path.exists():
                flags = np.fromfile(worn_path, WORN, size, offset=start * WORN.itemsize)
                worn[: len(flags)] = flags != 0
            yield gaze_rows(stamps, points[x], points[y], worn)


def _gaze_layout(stem: Path) -> tuple[np.dtype, str, str]:
    """The type of a sample, and the names of its x and y, which come first."""
    path = stem.with_name(f"{stem.name.split(' ps')[0]}.dtype")
    if not path.exists():
        return np.dtype([("x", "<f4"), ("y", "<f4")]), "x", "y"
    try:
        text = read_bytes(path, "gaze layout", LARGEST_LAYOUT_BYTES).decode()
        layout = np.dtype(literal_eval(text))
        x, y = list(layout.names or ())[:2]
        if layout.hasobject or not layout[x].kind == layout[y].kind == "f":
            raise TypeError
    except (*BAD_DTYPE_ERRORS, LookupError, MemoryError, RecursionError) as error:
        raise UserError(f"{path} does not describe gaze with an x and a y. {AGAIN}") from error
    return layout, x, y
