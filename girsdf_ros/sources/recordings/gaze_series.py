"""A recording's gaze, and the checks that it is in pixels, in seconds and on the video's clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import CHUNK_ROWS, Rows
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings.series import Series, refuse_rounded

LONGEST_RECORDING_S = 12 * 3600
SLOWEST_GAZE_HZ = 2.0
"""Detects times in milliseconds: read as seconds, they make even a 2 kHz tracker this slow."""
FASTEST_GAZE_HZ = 10_000
LARGEST_FRACTION = 2.0
"""Coordinates up to this are taken for fractions of the image, not for pixels."""
FARTHEST_PX = 1e6


@dataclass(frozen=True)
class GazeSeries:
    """Rows of `gaze_rows`, and how they turn into seconds and scene pixels."""

    series: Series
    origin: float = 0
    ticks_per_s: float = 1.0
    scale: tuple[float, float] = (1.0, 1.0)

    def __iter__(self) -> Iterator[Gaze]:
        return self._converted(iter(self.series))

    def check(self, camera: Camera, video: tuple[float, float] | None) -> tuple[float, float]:
        """Refuses gaze that cannot belong to this scene; returns its first and last time."""
        return self.series.scan(lambda chunks: self._check(chunks, camera, video))

    def _converted(self, chunks: Iterator[Rows]) -> Iterator[Gaze]:
        for rows in chunks:
            for start in range(0, len(rows), CHUNK_ROWS):
                chunk = rows[start : start + CHUNK_ROWS]
                xy = np.column_stack([chunk["x"], chunk["y"]])
                # Some trackers write a huge number for lost gaze.
                xy[(np.abs(xy) > FARTHEST_PX).any(axis=1)] = np.nan
                yield Gaze((chunk["time"] - self.origin) / self.ticks_per_s, xy * self.scale)

    def _check(
        self, chunks: Iterator[Rows], camera: Camera, video: tuple[float, float] | None
    ) -> tuple[float, float]:
        path, size = self.series.path, (camera.width, camera.height)
        first, last = np.inf, -np.inf
        count = distinct = slow = tracked = fractions = inside = 0
        for gaze in self._converted(chunks):
            count += len(gaze)
            steps = np.diff(gaze.time, prepend=last)
            first, last = min(first, float(gaze.time[0])), float(gaze.time[-1])
            distinct += int((steps > 0).sum())
            slow += int((steps >= 1 / SLOWEST_GAZE_HZ).sum())
            # Zeros say nothing about the unit: some trackers write them for lost gaze.
            xy = gaze.tracked().xy
            xy = xy[xy.any(axis=1)]
            tracked += len(xy)
            fractions += int((np.abs(xy) <= LARGEST_FRACTION).all(axis=1).sum())
            inside += int(((xy >= 0) & (xy <= size)).all(axis=1).sum())
        if not count:
            raise UserError(f"{path} holds no gaze samples. Copy or export the recording again.")
        refuse_rounded(path, distinct, count)
        if slow - 1 > (distinct - 1) / 2:
            raise UserError(
                f"{path} has gaze at {SLOWEST_GAZE_HZ:g} Hz or slower. "
                "If its times are milliseconds or nanoseconds, convert them to seconds."
            )
        if distinct > 100 + FASTEST_GAZE_HZ * (last - first):
            raise UserError(
                f"{path} has gaze at over {FASTEST_GAZE_HZ} Hz. Give its times in seconds."
            )
        if last - first > LONGEST_RECORDING_S:
            raise UserError(
                f"{path} spans {(last - first) / 3600:.4g} hours, and the limit is "
                f"{LONGEST_RECORDING_S // 3600}. Remove rows with stray times, or split it."
            )
        if video:
            check_overlap(path, (first, last), video)
        if fractions > 0.9 * tracked:
            raise UserError(
                f"The gaze in {path} is in fractions of the image. Convert it to pixels, "
                "with the origin at the top left."
            )
        if inside < 0.1 * tracked:
            raise UserError(
                f"Nearly all gaze in {path} lies outside the {size[0]}x{size[1]} scene. "
                "Give it in that scene's pixels, with the origin at the top left."
            )
        return first, last


def check_overlap(path: Path, gaze: tuple[float, float], video: tuple[float, float]) -> None:
    if gaze[0] > video[1] or gaze[1] < video[0]:
        raise UserError(
            f"The gaze in {path} ({gaze[0]:.2f} to {gaze[1]:.2f} s) does not overlap the video "
            f"({video[0]:.2f} to {video[1]:.2f} s). Put both on one clock."
        )
