"""Writes a simulated recording's gaze and boxes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Floats, SceneObject
from girsdf_ros.sim.table.camera import EYE, REST, SCENE_CAMERA
from girsdf_ros.sim.table.objects import TableObject
from girsdf_ros.sources.recordings.writing import write_objects


def write_gaze(path: Path, times: Floats, pixels: Floats) -> None:
    rows = (
        f"{time:.3f},," if np.isnan(x) else f"{time:.3f},{x:.1f},{y:.1f}"
        for time, (x, y) in zip(times, pixels, strict=True)
    )
    path.write_text("\n".join(["time,x,y", *rows]) + "\n")


def write_boxes(path: Path, table: Sequence[TableObject], times: Floats, heads: Rotation) -> None:
    outlines = [_outline(thing) for thing in table]

    def scene(head: Floats) -> tuple[SceneObject, ...]:
        return tuple(
            SceneObject(thing.object_id, thing.label, tuple(SCENE_CAMERA.bounds(rays @ head)))
            for thing, rays in zip(table, outlines, strict=True)
        )

    write_objects(path, zip(times, map(scene, heads.as_matrix()), strict=True))


def _outline(thing: TableObject) -> Floats:
    """The few rays that can touch the object's box, however the head turns."""
    rays = thing.points - EYE
    return np.asarray(rays[ConvexHull(SCENE_CAMERA.project(rays @ REST.as_matrix())).vertices])
