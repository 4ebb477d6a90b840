"""The table's wood and the daylight, in linear RGB."""

import numpy as np

from girsdf_ros.core.records import Floats
from girsdf_ros.sim.table.textures import blend, noise


def plank(shape: tuple[int, int], seed: int) -> Floats:
    """A flat-sawn board: its growth rings are where a wavy plane cuts the trunk's cylinders."""
    rng = np.random.default_rng(seed)
    across = np.linspace(-1, 1, shape[0])[:, None] + rng.uniform(-0.6, 0.6)
    depth = 0.7 + 0.14 * noise(shape, (110, 420), seed) + 0.003 * noise(shape, (3, 25), seed + 1)
    late_wood = (9 * np.hypot(across, depth) % 1) ** 3
    pores = noise(shape, (0.6, 9), seed + 2)
    streaks = noise(shape, (5, 160), seed + 3)
    darkness = rng.uniform(0.15, 0.35) + 0.33 * late_wood + 0.08 * pores + 0.08 * streaks
    board = blend((0.46, 0.27, 0.125), (0.17, 0.075, 0.028), darkness)
    board[:2] *= 0.45
    return board


def wood() -> Floats:
    return np.concatenate([plank((190, 2000), seed=10 * number) for number in range(7)])


def daylight() -> Floats:
    """An equirectangular sky: warm room light, and a window over the wearer's right shoulder."""
    azimuth, zenith = np.meshgrid(np.linspace(0, 360, 256), np.linspace(0, 180, 128))
    window = (np.abs(azimuth - 288) < 17) & (np.abs(zenith - 52) < 16)
    return blend((0.6, 0.57, 0.53), (12.0, 11.8, 11.4), window)
