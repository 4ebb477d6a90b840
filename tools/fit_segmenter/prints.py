"""Made-up textures: packaging with panels, words and pictures; table tops; and tag cards."""

import colorsys
import string
from collections.abc import Sequence

import cv2
import numpy as np

from girsdf_ros.core.records import Floats, Pixels

SIDE = 128
Rng = np.random.Generator


def colour(rng: Rng) -> Floats:
    saturation = rng.uniform(0, 0.15) if rng.random() < 0.35 else rng.uniform(0.3, 1)
    return 255 * np.array(colorsys.hsv_to_rgb(rng.random(), saturation, rng.beta(2.5, 1.2)))


def piece_of(photos: Sequence[Pixels], width: int, height: int, rng: Rng) -> Pixels:
    photo = photos[int(rng.integers(len(photos)))]
    side = int(min(photo.shape[:2]) * rng.uniform(0.2, 1))
    y, x = (rng.integers(length - side + 1) for length in photo.shape[:2])
    piece = cv2.resize(photo[y : y + side, x : x + side], (width, height), interpolation=3)
    return np.asarray(piece[..., rng.permutation(3)] if rng.random() < 0.5 else piece, np.uint8)


def package(photos: Sequence[Pixels], rng: Rng) -> list[Pixels]:
    """Three faces of one object, which share a palette."""
    palette = np.array([colour(rng) for _ in range(4)])
    busy = rng.choice([0, 0.3, 1, 1, 1.6])
    ground = rng.choice(4, 3, p=[0.7, 0.2, 0.05, 0.05])
    return [_face(palette, palette[row], busy, photos, rng) for row in ground]


def _face(
    palette: Floats, ground: Floats, busy: float, photos: Sequence[Pixels], rng: Rng
) -> Pixels:
    face = np.full((SIDE, SIDE, 3), ground, np.uint8)
    for _ in range(rng.poisson(3.5 * busy)):
        ink = palette[rng.integers(4)].tolist()
        (x0, x1), (y0, y1) = np.sort(rng.integers(-30, SIDE + 30, (2, 2))).clip(0, SIDE).tolist()
        kind = rng.integers(5)
        if kind == 0:
            face[y0:y1] = ink
        elif kind == 1:
            face[y0:y1, x0:x1] = ink
        elif kind == 2:
            cv2.ellipse(face, ((x0, y0), (x1 - x0, y1 - y0), rng.uniform(0, 180)), ink, -1)
        elif x1 > x0 and y1 > y0:
            shown = np.full((y1 - y0, x1 - x0), kind == 3, np.uint8)
            middle = (x1 - x0) / 2, (y1 - y0) / 2
            cv2.ellipse(shown, (middle, (x1 - x0, y1 - y0), 0), (1,), -1)
            picture = piece_of(photos, x1 - x0, y1 - y0, rng)
            face[y0:y1, x0:x1] = np.where(shown[..., None], picture, face[y0:y1, x0:x1])
    for _ in range(rng.poisson(3 * busy)):
        ink, size = palette[rng.integers(4)].tolist(), float(rng.choice([0.22, 0.3, 0.6, 1.0]))
        x, y = rng.integers(0, SIDE, 2).tolist()
        for line in range(rng.integers(1, 6) if size < 0.5 else 1):
            word = "".join(rng.choice(list(string.ascii_letters), rng.integers(4, 14)))
            place = x // 2, y + line * 8
            cv2.putText(face, word, place, int(rng.integers(5)), size, ink, 1 + int(2 * size), 16)
    return np.ascontiguousarray(np.rot90(face, rng.integers(4)))


def surface(photos: Sequence[Pixels], rng: Rng) -> Pixels:
    """Plain, grained like wood, checked like a cloth, or mottled."""
    wood = 255 * np.array(colorsys.hsv_to_rgb(*rng.uniform((0.03, 0.1, 0.3), (0.12, 0.6, 0.95))))
    ground = wood[::-1] if rng.random() < 0.5 else colour(rng)
    cells = [(4, 4), (2, 64), (3, 128), (64, 64)][rng.integers(4)]
    grain = cv2.resize(rng.normal(size=cells), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    top = ground * (1 + rng.uniform(0, 0.12) * grain[..., None])
    if (kind := rng.random()) < 0.12:
        stripes = np.arange(SIDE) // rng.integers(3, 16) % 2
        top += (colour(rng) - top) * (stripes[:, None] + stripes)[..., None] * rng.uniform(0.1, 0.5)
    elif kind < 0.2:
        top += (piece_of(photos, SIDE, SIDE, rng) - top) * 0.25
    return top.clip(0, 255).astype(np.uint8)


def card(rng: Rng) -> Pixels:
    """Like our printed tags and markers, which are never targets."""
    cells = np.pad(np.pad(rng.integers(2, size=(6, 6)), 1), 1, constant_values=1) * 255
    face = np.full((SIDE, SIDE, 3), 255 if rng.random() < 0.6 else colour(rng), np.uint8)
    edge = int(rng.integers(4, 26))
    size = (SIDE - 2 * edge,) * 2
    face[edge:-edge, edge:-edge] = cv2.resize(cells.astype(np.uint8), size, interpolation=0)[
        ..., None
    ]
    return face
