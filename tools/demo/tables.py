"""Writes the CSV files of a plain recording."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from .camera import EYE, SCENE_CAMERA, Floats
from .objects import TableObject
from .wearer import Trial


def write_gaze(path: Path, times: Floats, pixels: Floats) -> None:
    rows = (
        f"{time:.3f},," if np.isnan(x) else f"{time:.3f},{x:.1f},{y:.1f}"
        for time, (x, y) in zip(times, pixels, strict=True)
    )
    _write(path, "time,x,y", rows)


def write_objects(
    path: Path, objects: Sequence[TableObject], times: Floats, heads: Rotation
) -> None:
    rays = [thing.points - EYE for thing in objects]
    rows = []
    # Rounded down, so that no frame is earlier than its own boxes.
    for time, head in zip(np.floor(times * 1e6) / 1e6, heads.as_matrix(), strict=True):
        for thing, world_rays in zip(objects, rays, strict=True):
            box = ",".join(f"{edge:.0f}" for edge in SCENE_CAMERA.bounds(world_rays @ head))
            rows.append(f"{time:.6f},{thing.object_id},{thing.label},{box}")
    _write(path, "time,object_id,label,x0,y0,x1,y1", rows)


def write_trials(path: Path, trials: Iterable[Trial]) -> None:
    rows = (f"{t.start_s:.3f},{t.end_s:.3f},{t.object_id},{t.action}" for t in trials)
    _write(path, "start,end,object_id,action", rows)


def _write(path: Path, header: str, rows: Iterable[str]) -> None:
    path.write_text("\n".join([header, *rows]) + "\n")
