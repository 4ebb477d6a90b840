"""Lays a table at random."""

import colorsys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.core.geometry import areas
from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table import objects
from girsdf_ros.sim.table.camera import EYE, REST, SCENE_CAMERA
from girsdf_ros.sim.table.objects import Part, TableObject, stand
from girsdf_ros.sim.table.shapes import ALONG

COUNT = (4, 7)
TWIN_CHANCE = 0.25
NEIGHBOUR_CHANCE = 0.5
NEIGHBOUR_GAP_M = (0.005, 0.04)
SCALE = (0.9, 1.25)
REACH_M = ((-0.36, 0.24), (0.36, 0.72))
MARGIN_PX = 125
"""Objects stay this far inside the resting head's picture, so that no head turn loses one."""
MOST_HIDDEN = 0.15
COARSE = np.s_[np.linspace(0, ALONG - 1, 41).astype(int), ::4]


@dataclass(frozen=True)
class Kind:
    model: Callable[[ArrayLike], list[Part]]
    grasp_mm: tuple[float, float, float]
    """Where the index finger would land, in the model's axes."""
    hue: tuple[float, float] = (0.0, 1.0)
    saturation: tuple[float, float] = (0.2, 0.95)
    value: tuple[float, float] = (0.35, 0.95)


KINDS = {
    "apple": Kind(objects.apple, (0, 0, 18), (-0.02, 0.27), (0.75, 0.95), (0.55, 0.85)),
    "banana": Kind(objects.banana, (0, -86, 8), (0.11, 0.19), (0.65, 0.9), (0.75, 0.95)),
    "bottle": Kind(objects.bottle, (0, 0, 135)),
    "bowl": Kind(objects.bowl, (45, 0, 55)),
    "box": Kind(objects.box, (0, 0, 105)),
    "can": Kind(objects.can, (0, 0, 80)),
    "cup": Kind(objects.cup, (35, 0, 68)),
    "goblet": Kind(objects.goblet, (0, 0, 100)),
    "phone": Kind(objects.phone, (25, 0, 10), value=(0.2, 0.8)),
    "scissors": Kind(objects.scissors, (-45, 0, 0), saturation=(0.6, 0.95)),
}


@dataclass(frozen=True)
class Placed(TableObject):
    grasp_point: Floats

    def moved(self, shift: Floats) -> "Placed":
        parts = tuple(replace(part, points=part.points + shift) for part in self.parts)
        return replace(self, parts=parts, grasp_point=self.grasp_point + shift)


def lay_table(rng: np.random.Generator, keep_off: Sequence[TableObject] = ()) -> list[Placed]:
    labels = rng.permutation(list(KINDS))[: rng.integers(*COUNT, endpoint=True)].tolist()
    if rng.random() < TWIN_CHANCE:
        labels[-1] = labels[0]
    table: list[Placed] = []
    for label in labels:
        if placed := _place(_make(len(table), label, rng), table, keep_off, rng):
            table.append(placed)
    return table


def resting_box(points: Floats) -> Floats:
    return SCENE_CAMERA.bounds((points - EYE) @ REST.as_matrix())


def _make(object_id: int, label: str, rng: np.random.Generator) -> Placed:
    kind = KINDS[label]
    hue, saturation, value = rng.uniform(*np.transpose([kind.hue, kind.saturation, kind.value]))
    parts = [
        Part(p.points[COARSE], np.broadcast_to(p.colour, p.points.shape)[COARSE], p.roughness)
        for p in kind.model(np.power(colorsys.hsv_to_rgb(hue % 1, saturation, value), 2.2))
    ]
    # As a part of no size, the grasp point turns and moves with the rest.
    marker = Part(np.broadcast_to(kind.grasp_mm, parts[0].points.shape), 0, 0)
    *stood, marker = stand([*parts, marker], 0, 0, rng.uniform(0, 360), rng.uniform(*SCALE))
    return Placed(object_id, label, tuple(stood), marker.points[0, 0])


def _place(
    thing: Placed, table: list[Placed], keep_off: Sequence[TableObject], rng: np.random.Generator
) -> Placed | None:
    """Moves it into view, touching nothing and hiding little; None if the table is too full."""
    points, radius = thing.points, _radius(thing)
    spots = np.array([other.centre[:2] for other in (*table, *keep_off)]).reshape(-1, 2)
    touching = radius + np.array([_radius(other) for other in (*table, *keep_off)])
    boxes = np.array([resting_box(other.points) for other in table]).reshape(-1, 4)
    beside = bool(table) and rng.random() < NEIGHBOUR_CHANCE
    for attempt in range(100):
        spot = rng.uniform(*REACH_M)
        if beside and attempt < 50:
            other, angle = rng.integers(len(table)), rng.uniform(0, 2 * np.pi)
            distance = touching[other] + rng.uniform(*NEIGHBOUR_GAP_M)
            spot = spots[other] + distance * np.array([np.cos(angle), np.sin(angle)])
        in_reach = (spot == spot.clip(*REACH_M)).all()
        if not in_reach or (np.linalg.norm(spots - spot, axis=1) < touching).any():
            continue
        shift = np.append(spot, 0)
        box = resting_box(points + shift)
        common = areas(np.hstack([np.maximum(boxes, box)[:, :2], np.minimum(boxes, box)[:, 2:]]))
        in_view = box.min() > MARGIN_PX and box.max() < SCENE_CAMERA.height - MARGIN_PX
        if in_view and (common <= MOST_HIDDEN * np.minimum(areas(boxes), areas(box))).all():
            return thing.moved(shift)
    return None


def _radius(thing: TableObject) -> float:
    return float(np.linalg.norm((thing.points - thing.centre)[:, :2], axis=1).max())
