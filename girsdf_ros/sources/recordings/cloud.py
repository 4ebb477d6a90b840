"""Pupil Cloud's "Timeseries Data + Scene Video" downloads, and Neon Player's exports."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Kind, Rows, has_column, read_chunks
from girsdf_ros.sources.recordings.pupil import PupilRecording, exported_part
from girsdf_ros.sources.recordings.series import Series, gaze_rows

STAMP, X, Y = "timestamp [ns]", "gaze x [px]", "gaze y [px]"
DOWNLOAD = (
    'In Pupil Cloud, download the recording as "Timeseries Data + Scene Video"; '
    "in Neon Player, export the video too."
)


class CloudRecording(PupilRecording):
    padded = True

    @staticmethod
    def recognises(path: Path) -> bool:
        gaze = path / "gaze.csv"
        if gaze.is_file() and has_column(gaze, X):
            return True
        return (path / "world_timestamps.csv").is_file() and not (path / "scene.mp4").exists()

    def __init__(self, path: Path) -> None:
        gaze, stamps = path / "gaze.csv", path / "scene_timestamps.csv"
        # Prefer Neon Player's scene video to its world video, which has overlays drawn on it.
        if not ((video := path / "scene.mp4").exists() and stamps.exists()):
            stamps = path / "world_timestamps.csv"
            video = _scene_video(path, stamps if stamps.exists() else gaze)
        for table in (gaze, stamps):
            if not table.exists():
                raise UserError(f"{path} lacks {table.name}. {DOWNLOAD}")
        part = exported_part(video, stamps, STAMP, Kind.NANOSECONDS)
        super().__init__(path, [part], Series(gaze, partial(_read_gaze, gaze)))


def _scene_video(folder: Path, table: Path) -> Path:
    videos = sorted(folder.glob("[!.]*.[mM][pP]4"))
    if len(videos) == 1:
        return videos[0]
    section = "<section id>"
    if has_column(table, "section id"):
        for rows in read_chunks(table, {"section id": Kind.TEXT}):
            section = rows["section id"][0][:8]
            break
    name = f"{section}_<start>-<end>.mp4"
    if not videos:
        raise UserError(f"{folder} lacks its scene video, {name}. {DOWNLOAD}")
    named = [video for video in videos if video.name.startswith((f"{section}_", "world."))]
    if len(named) != 1:
        raise UserError(f"{folder} holds several videos. Keep only the scene video, {name}.")
    return named[0]


def _read_gaze(path: Path) -> Iterator[Rows]:
    columns = {STAMP: Kind.NANOSECONDS, X: Kind.NUMBER_OR_EMPTY, Y: Kind.NUMBER_OR_EMPTY}
    if has_worn := has_column(path, "worn"):
        columns["worn"] = Kind.FLAG
    for rows in read_chunks(path, columns):
        yield gaze_rows(rows[STAMP], rows[X], rows[Y], rows["worn"] != 0 if has_worn else True)
