"""A timed path, and the trajectories that are cut from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.core.records import Floats

RAMP_S = 0.3
"""The time from rest to full speed."""


@dataclass(frozen=True)
class Trajectory:
    """A command for one controller, with a row for each time from now and a column per joint."""

    joints: tuple[str, ...]
    times: Floats
    positions: Floats
    velocities: Floats


@dataclass(frozen=True)
class Sweep:
    """Spheres on the arm and its load: a row of centres for each state, and their radii."""

    centres: Floats
    radii: Floats


class Motion:
    """From rest to rest through `states`, taking at least `least_s` from each to the next."""

    def __init__(self, states: Floats, least_s: Floats, sweep: Sweep) -> None:
        self.states, self._sweep = states, sweep
        self._marks = np.append(0, np.cumsum(np.maximum(least_s, 1e-4)))
        length = self._marks[-1]
        self._ramp_s = min(RAMP_S, np.sqrt(length * RAMP_S))
        self.duration = float(length * RAMP_S / self._ramp_s + self._ramp_s)

    def at(self, times: ArrayLike) -> Floats:
        marks = self._marks_at(times)
        return np.stack([np.interp(marks, self._marks, column) for column in self.states.T], -1)

    def velocities(self, times: Floats) -> Floats:
        moving = times[:, None] < self.duration
        return moving * (self.at(times + 0.01) - self.at(times - 0.01)) / 0.02

    def sweep_from(self, time: float) -> Sweep:
        first = self._marks.searchsorted(self._marks_at(time), side="right") - 1
        return Sweep(self._sweep.centres[first:], self._sweep.radii)

    def _marks_at(self, times: ArrayLike) -> Floats:
        time = np.clip(times, 0, self.duration)
        speeding = np.minimum(time, self._ramp_s)
        braking = np.maximum(time - self.duration + self._ramp_s, 0)
        return (self._ramp_s * (time - speeding) + (speeding**2 - braking**2) / 2) / RAMP_S
