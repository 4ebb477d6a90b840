"""Lays out made-up objects on a table: apart, touching, stacked, and leaning on each other."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Floats

BOX, CYLINDER, BALL = range(3)
NOTHING = 1
"""The id of the table, the wall and the cards. Objects have higher ones, and 0 is unknown."""
Rng = np.random.Generator


@dataclass(frozen=True)
class Solid:
    """A unit shape, from -1 to 1 on each axis, that is scaled, turned and then moved."""

    shape: int
    half_size: Floats
    centre: Floats
    turn: Rotation
    id: int = NOTHING
    finish: str = "package"
    """package, surface or card."""
    taper: float = 0.0
    """A cylinder's radius is 1 + taper * z."""
    hollow: bool = False


def _solid(shape: int, size: tuple[float, float, float], z: float, x: float = 0.0) -> Solid:
    return Solid(shape, np.array(size) / 2, np.array([x, 0, z + size[2] / 2]), Rotation.identity())


def _thing(rng: Rng) -> tuple[list[Solid], bool]:
    """Its parts, standing on the origin, and whether something could stand on it."""
    kind, between = rng.random(), rng.uniform
    width, height = between(0.05, 0.11), between(0.05, 0.22)
    if kind < 0.45:
        sides = np.array([between(0.08, 0.28), between(0.06, 0.2), between(0.015, 0.08)])
        a, b, c = sides if rng.random() < 0.55 else rng.permutation(sides)
        return [_solid(BOX, (a, b, c), 0)], True
    if kind < 0.63:
        width, height = (2 * width, 0.05) if rng.random() < 0.2 else (width, height)
        tin, lid = (_solid(CYLINDER, (w, w, h), z) for w, h, z in _with_lid(width, height, rng))
        return [tin, lid] if rng.random() < 0.6 else [tin], True
    if kind < 0.71:
        bowl = _solid(CYLINDER, (width + 0.06, width + 0.06, between(0.04, 0.08)), 0)
        upright = rng.random() < 0.65
        return [replace(bowl, taper=between(0.1, 0.4) * (2 * upright - 1), hollow=upright)], True
    if kind < 0.79:
        mug = replace(_solid(CYLINDER, (0.08, 0.08, 0.095), 0), hollow=True, taper=between(0, 0.1))
        bars = [_solid(BOX, (0.035, 0.012, 0.01), z, 0.056) for z in (0.02, 0.07)]
        return [mug, *bars, _solid(BOX, (0.01, 0.012, 0.06), 0.02, 0.072)], False
    if kind < 0.87:
        neck = between(0.02, 0.09)
        body = _solid(CYLINDER, (width, width, height), 0)
        shoulder = _solid(BALL, (width, width, width), height - width / 2)
        top = _solid(CYLINDER, (0.028, 0.028, neck + width / 2), height)
        return [body, shoulder, top], False
    if kind < 0.93:
        return [_solid(BALL, (between(0.05, 0.16), width * 0.8, width * 0.7), 0)], False
    # Keys, pens, pill boxes and the like.
    first, second = (tuple(between((0.02, 0.01, 0.005), (0.09, 0.04, 0.02))) for _ in range(2))
    head = _solid(int(rng.integers(3)), second, 0, (first[0] + second[0]) / 2.2)
    return [_solid(BOX, first, 0), head][: rng.integers(1, 3)], False


def _with_lid(width: float, height: float, rng: Rng) -> list[tuple[float, float, float]]:
    return [(width, height, 0.0), (width * 1.04, rng.uniform(0.004, 0.02), height)]


def _corners(parts: list[Solid]) -> Floats:
    signs = np.array(np.meshgrid(*[(-1, 1)] * 3)).reshape(3, -1).T
    return np.vstack([p.turn.apply(signs * p.half_size) + p.centre for p in parts])


def _moved(parts: list[Solid], turn: Rotation, shift: Floats) -> list[Solid]:
    return [replace(p, centre=turn.apply(p.centre) + shift, turn=turn * p.turn) for p in parts]


def lay_table(rng: Rng) -> list[Solid]:
    solids = _room(rng)
    count = int(rng.choice([2, 3, 4, 6, 9, 14]))
    spread = rng.uniform(0.035, 0.085) * np.sqrt(count)
    usual_yaw, stacking = rng.uniform(0, np.pi), rng.choice([0.1, 0.6, 0.95])
    placed: list[tuple[Floats, Floats, bool]] = []
    for _ in range(6 * count):
        parts, bears = _thing(rng)
        tilt = rng.choice([0, np.pi / 2, rng.uniform(0.1, 0.6)], p=[0.78, 0.1, 0.12])
        square = usual_yaw + np.pi / 2 * rng.integers(2) + rng.normal(0, 0.1)
        yaw = square if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
        parts = _moved(parts, Rotation.from_euler("yz", [tilt, yaw]), np.zeros(3))
        at = rng.normal(0, spread * 0.7, 2)
        if placed and rng.random() < 0.4 * stacking:
            low, high, _ = placed[rng.integers(len(placed))]
            at = (low + high)[:2] / 2 + rng.normal(0, 0.02, 2)
        corners = _corners(parts)
        # A turned object fills only part of its bounds, so neighbours may come a little closer.
        low, high = (bound * (0.8, 0.8, 1) + (*at, 0) for bound in (corners.min(0), corners.max(0)))
        under = [p for p in placed if (p[0] < high)[:2].all() and (low < p[1])[:2].all()]
        floor = max((p[1][2] for p in under), default=0.0)
        if under:
            start, end, bears_it = max(under, key=lambda p: p[1][2])
            is_stable = bears_it and floor < 0.22 and ((start[:2] < at) & (at < end[:2])).all()
            if not (is_stable or 0 < tilt < 1) or rng.random() > stacking:
                continue
        lift = np.array([0, 0, floor * (0.5 if 0 < tilt < 1 else 1) - low[2]])
        placed.append((low + lift, high + lift, bears and tilt == 0))
        parts = _moved(parts, Rotation.identity(), lift + np.append(at, 0))
        solids += [replace(part, id=NOTHING + len(placed)) for part in parts]
        if len(placed) == count:
            break
    return solids


def _room(rng: Rng) -> list[Solid]:
    """The table first, and perhaps a wall, a floor and some cards."""
    depth = rng.uniform(0.9, 2.2)
    room = [_solid(BOX, (rng.uniform(1.0, 2.5), depth, 0.04), -0.04)]
    if rng.random() < 0.7:
        wall = _solid(BOX, (8, 0.1, 5), -1)
        room += _moved([wall], Rotation.identity(), np.array([0, depth * rng.uniform(0.55, 1), 0]))
        room.append(_solid(BOX, (8, 8, 0.1), -0.85))
    room = [replace(solid, finish="surface") for solid in room]
    for _ in range(rng.choice([0, 0, 2, 4])):
        side, at = rng.uniform(0.09, 0.16), np.append(rng.uniform(-0.38, 0.38, 2), 0)
        card = replace(_solid(BOX, (side, side, 0.0006), 0), finish="card")
        room += _moved([card], Rotation.from_euler("z", rng.normal(0, 0.3)), at)
    return room
