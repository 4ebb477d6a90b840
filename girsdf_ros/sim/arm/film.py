"""A side view of the simulated arm, from its stored poses: flat-shaded facets, with no OpenGL."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import mujoco
import numpy as np

from girsdf_ros.arm.server.description import SIM, read_arm
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.sim.arm.poses import read_poses
from girsdf_ros.sim.arm.world import body_name, build_model, thinned
from girsdf_ros.sim.table.arm_base import to_base
from girsdf_ros.sim.table.demo_table import lay_table
from girsdf_ros.sim.table.objects import TableObject
from girsdf_ros.sim.table.shapes import TRIM_M, facets, unit

EYE = np.array([1.3, -1.95, 0.85])
LOOKS_AT = np.array([0.38, 0.0, 0.36])
FOCAL = 1.85
"""In picture heights. The picture is square."""
LIGHT = np.array([0.3, -0.35, 0.887])
TABLE = ((-0.16, -0.5), (0.98, -0.5), (0.98, 0.5), (-0.16, 0.5))
WOOD = np.array([140.0, 184.0, 216.0])
OBJECT_GRID = (31, 16)
SIDES = 20
PAUSE_S = 0.25
"""A longer wait between two poses was spent at rest."""
BITS = 4
CYLINDER, BOX = mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_BOX


@dataclass(frozen=True)
class _Shape:
    """Quadrilaterals that are fixed to one body, anticlockwise as seen from outside."""

    body: int
    quads: Floats
    colours: Floats
    """Linear RGB."""
    trims: Floats
    nearer_m: float = 0.0
    """The whole shape is painted as if it were this much nearer."""

    @cached_property
    def normals(self) -> Floats:
        quads = self.quads
        return unit(np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]))


@dataclass(frozen=True)
class _Sprite:
    """A shape as last painted, on black, with its coverage and its shadow on the table."""

    pose: Floats
    corner: tuple[int, int]
    picture: cv2.typing.MatLike
    cover: Pixels
    shadow: cv2.typing.MatLike
    distance: float


class ArmFilm:
    def __init__(self, path: str | Path) -> None:
        table = lay_table()
        self._model = model = build_model(read_arm(SIM), table)
        self._data = mujoco.MjData(model)
        self._times, self._poses = read_poses(Path(path), model.nq)
        if not len(self._times):
            raise UserError(f"{path} has no poses yet; let the simulated arm start first.")
        solids = np.isin(model.geom_type, (int(CYLINDER), int(BOX)))
        self._shapes = [_object_shape(model, thing) for thing in table]
        self._shapes += [_arm_shape(model.geom(int(index))) for index in np.flatnonzero(solids)]
        self._room = np.empty((0, 0, 3), np.uint8)
        self._sprites: dict[int, _Sprite] = {}

    def picture(self, ros_time: float, height: int) -> Pixels:
        """Square, in BGR. Before the first pose and after the last, it shows those."""
        if len(self._room) != height:
            self._room, self._sprites = _room(height), {}
            self._shaded = cv2.convertScaleAbs(self._room, alpha=0.8)
        self._data.qpos[:] = self._pose_at(ros_time)
        mujoco.mj_kinematics(self._model, self._data)
        sprites = [self._sprite(index, height) for index in range(len(self._shapes))]

        shadows = np.zeros((height, height), np.uint8)
        for sprite in sprites:
            cv2.fillConvexPoly(shadows, sprite.shadow, (255,), cv2.LINE_8, BITS)
        picture = np.asarray(cv2.copyTo(self._shaded, shadows, self._room.copy()), np.uint8)
        for sprite in sorted(sprites, key=lambda sprite: -sprite.distance):
            (x, y), (rows, columns) = sprite.corner, sprite.cover.shape[:2]
            behind = picture[y : y + rows, x : x + columns]
            behind[:] = cv2.add(cv2.multiply(behind, ~sprite.cover, scale=1 / 255), sprite.picture)
        return picture

    def _pose_at(self, time: float) -> Floats:
        after = int(self._times.searchsorted(time))
        before, after = max(after - 1, 0), min(after, len(self._times) - 1)
        wait_s = self._times[after] - self._times[before]
        share = (time - self._times[before]) / wait_s if 0 < wait_s < PAUSE_S else 0.0
        return self._poses[before] + share * (self._poses[after] - self._poses[before])

    def _sprite(self, index: int, height: int) -> _Sprite:
        shape = self._shapes[index]
        pose = np.append(self._data.xmat[shape.body], self._data.xpos[shape.body]).reshape(4, 3)
        sprite = self._sprites.get(index)
        if sprite is None or np.abs(sprite.pose - pose).max() > 3e-4:
            sprite = self._sprites[index] = _paint(shape, pose, height)
        return sprite


_AHEAD = unit(LOOKS_AT - EYE)
_RIGHT = unit(np.cross(_AHEAD, [0, 0, 1]))
_CAMERA = np.column_stack([_RIGHT, np.cross(_AHEAD, _RIGHT), _AHEAD])
_HALFWAY = unit(LIGHT - _AHEAD)


def _pixels(points: Floats, height: int) -> Any:
    """In OpenCV's fixed point."""
    seen = (points - EYE) @ _CAMERA
    return ((0.5 + FOCAL * seen[..., :2] / seen[..., 2:]) * height * 2**BITS).astype(np.int32)


def _paint(shape: _Shape, pose: Floats, height: int) -> _Sprite:
    points = shape.quads.reshape(-1, 3) @ pose[:3].T + pose[3]
    quads, normals = points.reshape(-1, 4, 3), shape.normals @ pose[:3].T
    to_eye = EYE - (quads[:, 0] + quads[:, 2]) / 2
    seen = np.flatnonzero((normals * to_eye).sum(axis=1) > 0)
    seen = seen[np.argsort(shape.trims[seen] - np.linalg.norm(to_eye[seen], axis=1))]
    normals = normals[seen]
    radiance = shape.colours[seen] * (0.3 + 0.8 * (normals @ LIGHT).clip(0))[:, None]
    radiance += 0.15 * (normals @ _HALFWAY).clip(0)[:, None] ** 30
    colours = np.full((len(seen), 4), 255.0)
    colours[:, :3] *= radiance[:, ::-1].clip(0, 1) ** (1 / 2.2)

    corners = _pixels(quads[seen], height)
    low = ((corners.min(axis=(0, 1)) >> BITS) - 2).clip(0, height - 1)
    high = ((corners.max(axis=(0, 1)) >> BITS) + 3).clip(low + 1, height)
    canvas = np.zeros((*(high - low)[::-1], 4), np.uint8)
    for quad, colour in zip(corners - (low << BITS), colours.tolist(), strict=True):
        cv2.fillConvexPoly(canvas, quad, colour, cv2.LINE_AA, BITS)

    cast = points - points[:, 2:].clip(0) * LIGHT / LIGHT[2]
    cast[:, :2] = cast[:, :2].clip(TABLE[0], TABLE[2])
    middle = points.mean(axis=0)
    # Horizontal distance tells which finger is in front of an object, however tall that is.
    distance = np.linalg.norm((middle - EYE)[:2]) - 0.02 * middle[2] - shape.nearer_m
    picture = cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)
    cover = np.asarray(cv2.cvtColor(canvas[..., 3], cv2.COLOR_GRAY2BGR), np.uint8)
    shadow = cv2.convexHull(_pixels(cast, height))
    return _Sprite(pose, (low[0], low[1]), picture, cover, shadow, float(distance))


def _quads(grid: Floats) -> Floats:
    return facets(grid).reshape(-1, 4, 3)


def _object_shape(model: Any, thing: TableObject) -> _Shape:
    body = model.body(body_name(thing))
    quads, colours, trims = [], [], []
    for number, part in enumerate(thing.parts):
        grid = (OBJECT_GRID[0] // (2 if number else 1), OBJECT_GRID[1])
        quads.append(_quads(to_base(thinned(part.points, *grid)) - body.pos))
        colour = np.broadcast_to(np.asarray(part.colour), part.points.shape)
        colours.append(_quads(thinned(colour, *grid)).mean(axis=1))
        trims.append(np.full(len(quads[-1]), TRIM_M if number else 0.0))
    return _Shape(body.id, np.concatenate(quads), np.concatenate(colours), np.concatenate(trims))


def _arm_shape(geom: Any) -> _Shape:
    """A box is drawn as a cylinder with four sides."""
    x, y, z = geom.size
    is_box = geom.type[0] == int(BOX)
    angles = np.pi / 4 + np.linspace(0, 2 * np.pi, 4 if is_box else SIDES, endpoint=False)
    half = np.array([np.sqrt(2) * x, np.sqrt(2) * y, z] if is_box else [x, x, y])
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(angles)])
    grid = half * ring * np.array([[0, 0, -1], [1, 1, -1], [1, 1, 1], [0, 0, 1]])[:, None]
    turn = np.empty(9)
    mujoco.mju_quat2Mat(turn, geom.quat)
    quads = _quads(grid @ turn.reshape(3, 3).T + geom.pos)
    # A hub lies across the links that it joins, and hides their ends.
    is_hub = not is_box and abs(turn[8]) < 0.5
    colours = np.tile(geom.rgba[:3].astype(float) ** 2.2, (len(quads), 1))
    return _Shape(int(geom.bodyid[0]), quads, colours, np.zeros(len(quads)), 0.2 * is_hub)


def _room(height: int) -> Pixels:
    """A wall that darkens downwards, and a table of planks."""
    wall = np.linspace((236, 230, 224), (168, 158, 150), height).astype(np.uint8)
    picture = np.repeat(wall[:, None], height, axis=1)

    def fill(corners: Sequence[Sequence[float]], colour: tuple[float, ...]) -> None:
        cv2.fillConvexPoly(picture, _pixels(np.array(corners), height), colour, cv2.LINE_AA, BITS)

    def side(start: Sequence[float], end: Sequence[float], depth: float, shade: float) -> None:
        fill([(*start, 0), (*end, 0), (*end, -depth), (*start, -depth)], tuple(shade * WOOD))

    (back, near), _, (front, far), _ = TABLE
    for x, y in ((back + 0.1, near + 0.05), (front - 0.05, near + 0.05), (front - 0.05, far - 0.1)):
        side((x - 0.05, y), (x, y), 0.75, 0.55)
        side((x, y), (x, y + 0.05), 0.75, 0.48)
    side((back, near), (front, near), 0.035, 0.74)
    side((front, near), (front, far), 0.035, 0.66)
    for number, y in enumerate(np.linspace(near, far, 8, endpoint=False).tolist()):
        plank = [(back, y, 0.0), (front, y, 0), (front, far, 0), (back, far, 0)]
        fill(plank, tuple(WOOD * (1 + 0.025 * np.sin(2.4 * number))))
    return picture
