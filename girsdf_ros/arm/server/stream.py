"""Sends a motion in short pieces, each of which starts where the arm is and ends at rest.

There are three kinds of time here. `now` is the server's monotonic clock. A piece's own time is the
controller's, which restarts with each piece and which a speed slider slows. A `clock` is a position
along the motion, in its planned seconds. A piece raises that clock's rate to 1 and brakes it to 0,
so the arm stays on the path and never speeds up to make good a delay.
"""

import math

import numpy as np

from girsdf_ros.arm.limits import BLOCKED_S, HORIZON_S, SLOWEST_SCALE, STOP_S
from girsdf_ros.arm.planner.motion import Motion
from girsdf_ros.core.records import Floats

EASE_IN_S = BRAKE_S = 0.2
SPARE_S = 0.15
"""The next piece is sent this long before the running one would start to brake."""
POINT_TIMES = np.linspace(EASE_IN_S, HORIZON_S, 6)
"""The controller joins the arm's real state to the first point. With that one so far off, a small
error in the state makes a small change of speed, and a piece that comes late jerks nothing back."""
SCALE_KNOWN_S = 0.04
"""How long a piece must have run before its progress tells the controller's speed scaling."""
RATE_KNOWN_S, RATE_NOISE = 0.02, 0.08
"""The arm's actual rate is measured over at least this long, with about this error."""
SAME_ANGLES = 2e-4
BARELY_MOVING = 5e-3
"""In radians. If a piece moves the arm less, its progress is judged by the elapsed time."""
_TIMES = np.append(np.linspace(-0.3, 0, 100, endpoint=False), np.linspace(0, HORIZON_S, 451))
"""Times within a piece. The negative ones stand for an arm that has not reached its start."""


class Piece:
    def __init__(self, motion: Motion, clock: float, rate: float, sent_at: float) -> None:
        self.sent_at = sent_at
        # The curve that the controller's own spline takes from that rate, without overshoot.
        easing = 1 - (1 - rate) * (1 - _TIMES.clip(0, EASE_IN_S) / EASE_IN_S) ** 2
        self._rates = np.minimum(easing, (HORIZON_S - _TIMES) / BRAKE_S)
        rates = np.where(_TIMES < 0, 1, self._rates)
        clocks = np.append(0, np.cumsum((rates[1:] + rates[:-1]) / 2 * np.diff(_TIMES)))
        self._clocks = clock + clocks - np.interp(0, _TIMES, clocks)
        self._states = motion.at(self._clocks)
        self.moves_arm = bool(np.ptp(self._states[_TIMES >= 0, :-1], axis=0).max() > BARELY_MOVING)
        points = np.interp(POINT_TIMES, _TIMES, self._clocks)
        self.positions = motion.at(points)
        point_rates = np.interp(POINT_TIMES, _TIMES, self._rates)
        self.velocities = motion.velocities(points) * point_rates[:, None]

    def clock(self, time: float) -> float:
        return float(np.interp(time, _TIMES, self._clocks))

    def rate(self, time: float) -> float:
        return float(np.interp(time, _TIMES, self._rates))

    def find(self, state: Floats) -> tuple[float, Floats]:
        """The piece's time and state that are nearest to `state`; the latest, if several are."""
        squares = ((self._states - state)[:, :-1] ** 2).sum(axis=1)
        last = np.flatnonzero(squares <= squares.min() + SAME_ANGLES**2)[-1]
        return float(_TIMES[last]) if self.moves_arm else HORIZON_S, self._states[last]


class Stream:
    def __init__(self, motion: Motion, now: float) -> None:
        self.motion = motion
        self.reached = 0.0
        """The clock at which the arm was last seen."""
        self.furthest = 0.0
        self.nearest: Floats = motion.states[0]
        """The state on the path that is nearest to the last measured one."""
        self.advanced_at = now
        """When the arm last made progress."""
        self._piece: Piece | None = None
        self._played_s = self._played_when_advanced_s = 0.0
        self._seen_at, self._scale = now, 1.0
        self._sent_up_to = 0.0
        self._rated = now, 0.0
        """When the arm's actual rate was last measured, and the clock that it had reached."""
        self._at_rest_by = math.inf
        """When the arm would be at rest, had it been braking since that measurement."""

    @property
    def moves_arm(self) -> bool:
        return bool(self._piece and self._piece.moves_arm)

    def sent_to_end_by(self, time: float) -> bool:
        """Whether a controller at full speed would have finished the motion by then."""
        piece = self._piece
        return bool(piece and piece.clock(time - piece.sent_at) >= self.motion.duration)

    def furthest_possible(self, now: float) -> float:
        """The clock that the arm has reached if it obeyed at full speed, whatever was measured."""
        piece = self._piece
        return max(self._sent_up_to, piece.clock(now - piece.sent_at) if piece else 0.0)

    def observe(self, state: Floats, measured_at: float) -> None:
        if not (piece := self._piece) or measured_at <= self._seen_at:
            return
        elapsed_s = measured_at - piece.sent_at
        played_s, self.nearest = piece.find(state)
        self._played_s, self._seen_at = min(played_s, elapsed_s), measured_at
        self.reached = piece.clock(self._played_s)
        self.furthest = max(self.furthest, self.reached)
        if elapsed_s >= SCALE_KNOWN_S:
            self._scale = max(self._played_s / elapsed_s, 0.0)
        self._measure_rate(piece.clock(played_s) if piece.moves_arm else self.reached)
        if self._played_s - self._played_when_advanced_s >= SLOWEST_SCALE * BLOCKED_S:
            self.advanced_at, self._played_when_advanced_s = measured_at, self._played_s

    def next_piece(self, now: float) -> Piece | None:
        """Returns the next piece if it is due, which the caller must then send."""
        clock, rate = 0.0, 1.0
        if piece := self._piece:
            played_s = self._played_by(now)
            clock, rate = piece.clock(played_s), self._scale * piece.rate(played_s)
            due_s = HORIZON_S - BRAKE_S - self._scale * SPARE_S
            if played_s < due_s - 1e-3 or clock >= self.motion.duration:
                return None
            # The last pieces may have been lost, so the arm may be braking on an older one.
            # A piece that overestimated the arm's speed would make it lunge.
            rate = min(rate, max(self._at_rest_by - now, 0.0) / BRAKE_S)
            clock = min(clock, self.reached + (rate + RATE_NOISE) * (now - self._seen_at))
        self._sent_up_to = self.furthest_possible(now)
        self._piece = Piece(self.motion, clock, rate, now)
        self._played_s = self._played_when_advanced_s = 0.0
        self._seen_at = self.advanced_at = now
        return self._piece

    def braking(self, now: float, measured_at: float) -> tuple[float, float]:
        """The clock at which the arm can be at rest, and the length of a stop that gets it there.

        The arm has moved on since it was measured, unless something has held it. The older the
        state, the longer the stop, so that it keeps to the speed limits in either case.
        """
        length_s = max(STOP_S, 3 * (now - measured_at))
        piece = self._piece
        clock = piece.clock(self._played_by(now + length_s / 3)) if piece else 0.0
        return max(clock, self.reached), length_s

    def _measure_rate(self, clock: float) -> None:
        if (span_s := self._seen_at - self._rated[0]) >= RATE_KNOWN_S:
            rate = (clock - self._rated[1]) / span_s
            self._at_rest_by = self._seen_at - span_s / 2 + (rate + RATE_NOISE) * BRAKE_S
            self._rated = self._seen_at, clock

    def _played_by(self, time: float) -> float:
        return self._played_s + self._scale * (time - self._seen_at)
