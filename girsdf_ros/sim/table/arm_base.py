"""Where the simulated arm stands: across the table, facing the wearer."""

import numpy as np

from girsdf_ros.core.records import Floats

BASE = np.array([0.0, 1.0, 0.0])
AXES = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
"""A row for each of the base's x, y and z, in the simulated world."""


def to_base(points: Floats) -> Floats:
    return (points - BASE) @ AXES.T


def to_world(points: Floats) -> Floats:
    return points @ AXES + BASE
