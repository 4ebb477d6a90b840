"""Times a path, and deals it out in short trajectories that each end at rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.common.records import Floats

RAMP_S = 0.3
"""From rest to full speed."""
RESEND_S = 0.1
HORIZON_S = 0.45
BRAKE_S = 0.2
POINT_TIMES = np.linspace(0.1, HORIZON_S, 8)
"""None is at 0: the controller would jump to it."""
_FINE_TIMES = np.linspace(0, HORIZON_S, 91)


@dataclass(frozen=True)
class Trajectory:
    """For one controller, from now on. It has a row for each time, and a column for each joint."""

    joints: tuple[str, ...]
    times: Floats
    positions: Floats
    velocities: Floats


class Motion:
    """From rest to rest through `states`, taking at least `least_s` from each to the next."""

    def __init__(self, states: Floats, least_s: Floats) -> None:
        self.states = states
        self._marks = np.append(0, np.cumsum(np.maximum(least_s, 1e-4)))
        length = self._marks[-1]
        self._ramp_s = min(RAMP_S, np.sqrt(length * RAMP_S))
        self.duration = float(length * RAMP_S / self._ramp_s + self._ramp_s)

    def at(self, times: ArrayLike) -> Floats:
        time = np.clip(times, 0, self.duration)
        speeding = np.minimum(time, self._ramp_s)
        braking = np.maximum(time - self.duration + self._ramp_s, 0)
        marks = (self._ramp_s * (time - speeding) + (speeding**2 - braking**2) / 2) / RAMP_S
        return np.stack([np.interp(marks, self._marks, column) for column in self.states.T], -1)

    def velocities(self, times: Floats) -> Floats:
        moving = times[:, None] < self.duration
        return moving * (self.at(times + 0.01) - self.at(times - 0.01)) / 0.02


class Stream:
    """Plays a motion. Each piece slows the motion's own clock to a halt, so it brakes on the path.

    If the next piece comes late, it starts from where that left the arm, and catches nothing up.
    """

    def __init__(self, motion: Motion, now: float) -> None:
        self.motion = motion
        self._sent_at = now - RESEND_S
        self._times, self._clock = np.array([now]), np.zeros(1)
        self._rates = np.ones_like(_FINE_TIMES)

    def clock(self, now: float) -> float:
        """How far into the motion the controllers have been told to be, now or in the past."""
        return float(np.interp(now, self._times, self._clock))

    def rate(self, now: float) -> float:
        return float(np.interp(now - self._sent_at, _FINE_TIMES, self._rates))

    def piece(self, now: float) -> tuple[Floats, Floats] | None:
        """The states and velocities at POINT_TIMES, if it is time to send more."""
        clock = self.clock(now)
        if now - self._sent_at < RESEND_S - 1e-3 or clock >= self.motion.duration:
            return None
        rates = np.minimum(self.rate(now) * BRAKE_S + _FINE_TIMES, HORIZON_S - _FINE_TIMES)
        self._rates = (rates / BRAKE_S).clip(0, 1)
        steps = (self._rates[1:] + self._rates[:-1]) / 2 * np.diff(_FINE_TIMES)
        past = self._times < now
        self._times = np.append(self._times[past], now + _FINE_TIMES)
        self._clock = np.concatenate([self._clock[past], [clock], clock + np.cumsum(steps)])
        self._sent_at = now
        times = np.interp(now + POINT_TIMES, self._times, self._clock)
        point_rates = np.interp(POINT_TIMES, _FINE_TIMES, self._rates)
        return self.motion.at(times), self.motion.velocities(times) * point_rates[:, None]
