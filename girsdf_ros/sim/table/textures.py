"""Procedural pictures, in linear RGB."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from girsdf_ros.core.records import Floats


def noise(shape: tuple[int, int], grain: tuple[float, float], seed: int) -> Floats:
    """Tileable noise of unit variance, with features of about `grain` cells along each axis."""
    field = gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain, mode="wrap")
    return np.asarray((field - field.mean()) / field.std())


def blend(first: ArrayLike, second: ArrayLike, amount: ArrayLike) -> Floats:
    weight = np.clip(np.asarray(amount, dtype=float), 0, 1)[..., None]
    return np.asarray((1 - weight) * np.asarray(first) + weight * np.asarray(second))
