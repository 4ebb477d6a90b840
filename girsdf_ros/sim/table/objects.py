"""Ten kinds of thing, modelled in millimetres, each in a main colour that the caller picks."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table.shapes import ALONG, ANGLES, AROUND, arc, block, curve, lathe, tube
from girsdf_ros.sim.table.textures import blend, noise

GRID = (ALONG, AROUND)
PROGRESS = np.linspace(0, 1, ALONG)[:, None]
MILLIMETRE = 1e-3
LYING = Rotation.from_euler("x", -90, degrees=True).as_matrix()
STEEL = (0.45, 0.47, 0.5)
PAPER = (0.8, 0.78, 0.72)


@dataclass(frozen=True)
class Part:
    points: Floats
    colour: ArrayLike  # One linear RGB colour, or anything that broadcasts to the points.
    roughness: float


@dataclass(frozen=True)
class TableObject:
    object_id: int
    label: str
    parts: tuple[Part, ...]

    @property
    def points(self) -> Floats:
        return np.concatenate([part.points.reshape(-1, 3) for part in self.parts])

    @property
    def centre(self) -> Floats:
        return np.asarray((self.points.min(axis=0) + self.points.max(axis=0)) / 2)


def cup(glaze: ArrayLike) -> list[Part]:
    outside = [(0, 0), (32, 0), (39, 4), (42, 16), (43, 94), (41, 97)]
    body = lathe(curve([*outside, (39, 94), (38, 16), (30, 7), (0, 6)]))
    inside = np.arange(ALONG) >= body[:, 0, 2].argmax() - 1
    return [
        Part(body, blend(glaze, (0.85, 0.84, 0.8), inside[:, None]), 0.18),
        Part(tube(arc(30, 28, -96, 96) + np.array([43, 52]), 5.5), glaze, 0.18),
        Part(lathe(curve([(39, 75), (0, 75)])), (0.045, 0.017, 0.006), 0.1),
    ]


def bottle(glass: ArrayLike) -> list[Part]:
    body = [(0, 0), (30, 0), (34, 6), (34, 135), (29, 157), (17, 178), (13.5, 198), (13, 240)]
    label = lathe(curve([(34.5, 35), (34.5, 115)]))
    band = (np.abs(PROGRESS - 0.5) < 0.42) & (np.abs(PROGRESS - 0.5) > 0.37)
    emblem = np.hypot(label[..., 0], label[..., 2] - 85) < 12
    small_print = (
        (np.abs(label[..., 0]) < 22)
        & (np.abs(label[..., 2] - 58) < 9)
        & (label[..., 2] % 7 < 3)
        & (noise(GRID, (6, 0.5), 1) > -0.7)
    )
    wine_red = (0.3, 0.02, 0.025)
    return [
        Part(lathe(curve(body)), glass, 0.12),
        Part(label, blend((0.8, 0.75, 0.6), wine_red, band | emblem | small_print), 0.5),
        Part(lathe(curve([(14.3, 205), (14.3, 242), (12.5, 245), (0, 245)])), wine_red, 0.35),
    ]


def apple(blush: ArrayLike) -> list[Part]:
    profile = arc(44, 43, -90, 90)
    radius, height = profile.T
    height -= np.where(height > 0, 15, -9) * np.exp(-((radius / 14) ** 2))
    radius *= 1 + height / 330
    body = lathe(profile) * (1 + 0.014 * noise(GRID, (35, 10), 2))[..., None]
    crown = np.exp(-(((1 - PROGRESS) / 0.13) ** 2))
    streaks = 0.06 * noise(GRID, (16, 0.7), 3) + 0.1 * noise(GRID, (25, 14), 4)
    freckles = 0.25 * (noise(GRID, (0.6, 0.5), 5) > 2.4)
    skin = blend(blush, (0.6, 0.46, 0.07), 0.06 + 0.8 * crown + streaks + freckles)
    stalk = tube(curve([(0, 25), (2, 42), (7, 55)]), 1.3 + 0.7 * PROGRESS)
    return [Part(body, skin, 0.33), Part(stalk, (0.07, 0.035, 0.012), 0.5)]


def banana(yellow: ArrayLike) -> list[Part]:
    girth = curve([(0, 0), (2, 4), (8, 6), (25, 15), (60, 19), (140, 19), (175, 14), (193, 5.5)])
    stem = curve([(194, 5.4), (216, 5.5), (219, 6), (220, 0)])
    radius = np.interp(220 * PROGRESS, *np.concatenate([girth, stem]).T)
    pentagon = np.cos(np.pi / 5) / np.cos(ANGLES % (2 * np.pi / 5) - np.pi / 5)
    body = tube(arc(108, 100, 208, 332), radius * (0.3 + 0.75 * pentagon))
    from_middle = np.abs(PROGRESS - 0.48)
    peel = blend(yellow, (0.36, 0.42, 0.04), (from_middle - 0.3) / 0.2)
    marks = 0.25 * (pentagon > 0.97) + 0.5 * (noise(GRID, (0.9, 1.2), 6) - 1.9).clip(0)
    tips = np.interp(PROGRESS, [0.025, 0.05, 0.95, 0.98], [1, 0, 0, 1])
    return [Part(0.86 * body @ LYING.T, blend(peel, (0.06, 0.03, 0.01), marks + tips), 0.55)]


def bowl(glaze: ArrayLike) -> list[Part]:
    outside = [(0, 0), (34, 0), (36, 6), (56, 20), (72, 44), (78, 66), (76, 68)]
    body = lathe(curve([*outside, (74, 66), (68, 44), (52, 23), (28, 11), (0, 9)]))
    return [Part(body, blend(glaze, (0.04, 0.1, 0.3), body[..., 2] > 65), 0.18)]


def can(paint: ArrayLike) -> list[Part]:
    side = [(0, 0), (27, 0), (33, 7), (33, 106), (28, 116), (28, 120)]
    body = lathe(curve([*side, (26, 120), (25, 116), (0, 116)]))
    height = body[..., 2]
    printed = blend(paint, PAPER, np.abs(height - 58 - 14 * np.sin(2 * ANGLES)) < 9)
    return [Part(body, blend(printed, STEEL, np.abs(height - 56) > 51), 0.2)]


def box(card: ArrayLike) -> list[Part]:
    body = block(105, 55, 135)
    panel = (np.abs(body[..., 0]) < 36) & (np.abs(body[..., 2] - 80) < 26)
    return [Part(body, blend(card, PAPER, panel), 0.7)]


def goblet(glass: ArrayLike) -> list[Part]:
    stem = [(0, 0), (36, 0), (34, 3), (7, 9), (5, 20), (5, 72)]
    cup = [(25, 88), (41, 118), (36, 170), (34, 170), (38, 120), (0, 95)]
    return [Part(lathe(curve([*stem, *cup])), glass, 0.1)]


def scissors(plastic: ArrayLike) -> list[Part]:
    parts = []
    for side in (-1, 1):
        blade = tube(curve([(-42, 13 * side), (105, -27 * side)]), 9 - 7 * PROGRESS)
        ring = tube(arc(27, 18, 0, 360) + np.array([-66, 24 * side]), 6.5)
        parts += [Part(blade @ LYING.T, STEEL, 0.2), Part(ring @ LYING.T, plastic, 0.4)]
    return parts


def phone(screen: ArrayLike) -> list[Part]:
    body = block(150, 76, 10)
    lit = (np.abs(body[..., 0]) < 66) & (np.abs(body[..., 1]) < 33) & (body[..., 2] > 9)
    return [Part(body, blend((0.012, 0.012, 0.015), screen, lit), 0.3)]


def stand(
    parts: list[Part], x: float, y: float, turn_deg: float = 0, scale: float = 1
) -> tuple[Part, ...]:
    """Put parts modelled in millimetres on the table, centred on (x, y) in metres."""
    turn = Rotation.from_euler("z", turn_deg, degrees=True).as_matrix()
    turned = [part.points @ turn.T * (scale * MILLIMETRE) for part in parts]
    low, high = np.min(turned, axis=(0, 1, 2)), np.max(turned, axis=(0, 1, 2))
    shift = np.array([x, y, 0]) - (low + high * [1, 1, 0]) / [2, 2, 1]
    return tuple(replace(old, points=new + shift) for old, new in zip(parts, turned, strict=True))
