"""The rough forms of things, each a few convex parts, in a unit box that stands on the origin."""

from itertools import pairwise

import numpy as np

from girsdf_ros.core.records import Floats

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)


def _lathe(*profile: tuple[float, float]) -> Floats:
    """A surface of revolution about z, from pairs of diameter and height."""
    return np.array(
        [(d / 2 * np.cos(a), d / 2 * np.sin(a), z) for d, z in profile for a in _ANGLES]
    )


def _crescent() -> list[Floats]:
    along, girths = (-0.5, -0.36, -0.14, 0.14, 0.36, 0.5), (0.3, 0.85, 1.0, 1.0, 0.85, 0.3)
    ring = [(np.cos(a), np.sin(a)) for a in _ANGLES[::2]]
    sections = [
        [(x, 2.8 * x**2 - 0.31 + 0.24 * g * cos, 0.5 + 0.5 * g * sin) for cos, sin in ring]
        for x, g in zip(along, girths, strict=True)
    ]
    return [np.vstack(pair) for pair in pairwise(sections)]


def _mug() -> list[Floats]:
    body = _lathe((0.8, 0), (0.97, 0.1), (1, 1)) * (0.71, 1, 1) - (0.145, 0, 0)
    loop = ((0.2, 0.18), (0.4, 0.27), (0.5, 0.53), (0.4, 0.79), (0.2, 0.88))
    return [body, np.array([(x, y, z) for x, z in loop for y in (-0.06, 0.06)])]


LOPSIDED = ("crescent", "mug")
"""These shapes look different when turned by 180 degrees."""
SHAPES: dict[str, list[Floats]] = {
    "ball": [_lathe(*((np.sin(a), (1 - np.cos(a)) / 2) for a in np.linspace(0.3, 2.84, 7)))],
    "block": [np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])],
    "bottle": [_lathe((0.9, 0), (1, 0.03), (1, 0.58)), _lathe((0.4, 0.58), (0.4, 1))],
    "bowl": [_lathe((0.45, 0), (0.88, 0.55), (1, 1))],
    "crescent": _crescent(),
    "cylinder": [_lathe((0.9, 0), (1, 0.05), (1, 0.95), (0.9, 1))],
    "mug": _mug(),
}
