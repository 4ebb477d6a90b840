"""The MuJoCo model: the arm, and a free body for each object, all in the arm's base frame."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table.arm_base import to_base
from girsdf_ros.sim.table.objects import TableObject

DENSITY = 450.0
"""In kg/m³ of an object's convex pieces. The demo's cup then weighs 230 g."""
GRID = (25, 20)
WORTH_SPLITTING = 0.92


def body_name(thing: TableObject) -> str:
    return f"object {thing.object_id}"


def thinned(grid: Floats, rows: int, columns: int) -> Floats:
    along = np.linspace(0, grid.shape[0] - 1, rows).round().astype(int)
    return grid[along][:, np.arange(columns) * grid.shape[1] // columns]


def build_model(arm: Arm, table: Sequence[TableObject]) -> Any:
    spec = mujoco.MjSpec.from_file(str(arm.model))
    spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for thing in table:
        centre = to_base(thing.centre)
        body = spec.worldbody.add_body(name=body_name(thing), pos=centre)
        body.add_freejoint()
        grids = [thinned(to_base(part.points) - centre, *GRID) for part in thing.parts]
        pieces = [piece for grid in grids for piece in _convex_pieces(grid)]
        for number, piece in enumerate(pieces):
            name = f"{body.name} piece {number}"
            spec.add_mesh(name=name, uservert=piece.ravel().tolist())
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, density=DENSITY)
    return spec.compile()


def _convex_pieces(grid: Floats, splits: int = 3) -> list[Floats]:
    """MuJoCo collides hulls, so a neck or a bend is cut off where that removes empty space."""
    if np.ptp(grid[..., 2]) < 1e-4:  # The coffee in a cup.
        return []
    if splits and len(grid) > 6:
        cuts = [len(grid) * share // 4 for share in (1, 2, 3)]
        volumes = [_volume(grid[: cut + 1]) + _volume(grid[cut:]) for cut in cuts]
        if min(volumes) < WORTH_SPLITTING * _volume(grid):
            cut = cuts[int(np.argmin(volumes))]
            halves = grid[: cut + 1], grid[cut:]
            return [piece for half in halves for piece in _convex_pieces(half, splits - 1)]
    return [grid]


def _volume(grid: Floats) -> float:
    return float(ConvexHull(grid.reshape(-1, 3), qhull_options="QJ").volume)
