"""Synchronises frames and gaze from a bag player's or driver's topics, by their capture stamps."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from girsdf_ros.core.records import Gaze

LARGEST_SLIP_S = 0.25
"""A stamp that goes back by more means that the source started over; by less, out of order."""
LONGEST_WAIT_S = 0.25
"""How long a frame waits for the gaze up to its stamp."""
LONGEST_LEAD_S = 3.0
"""Gaze further ahead of the video is taken to be on another clock, and is not paired."""
MOST_LATE_S, MOST_EARLY_S = 0.4, 1.0
"""How far restamped frames may stray from the ROS clock before they get a new offset."""
MOST_FRAMES, MOST_SAMPLES = 32, 20_000


@dataclass(frozen=True)
class Due[Message]:
    """A frame, and the gaze since the one before. `time` and `gaze` are on the ROS clock."""

    message: Message
    stamp: float
    time: float
    gaze: Gaze
    restart: bool
    skew_s: float
    """How far the newest gaze's stamp is ahead of the frame's."""


class Synchroniser[Message]:
    """With `restamp`, both streams get one offset that makes old stamps look captured now.

    `arrived` is on any monotonic clock; `ros_now` is the ROS clock at that moment.
    """

    def __init__(self, restamp: bool) -> None:
        self._restamp = restamp
        self._frames: deque[tuple[Message, float, float]] = deque(maxlen=MOST_FRAMES)
        self._gaze: deque[tuple[float, float, float]] = deque(maxlen=MOST_SAMPLES)
        self._newest_frame = self._newest_gaze = -math.inf
        self._offset = 0.0
        self._restart = False
        self.slips = 0
        """How often the offset changed while stamps kept rising, as after a pause in playback."""

    def add_gaze(self, stamp: float, x: float, y: float) -> None:
        if stamp < self._newest_gaze - LARGEST_SLIP_S:
            self._gaze.clear()
            self._newest_gaze = stamp
        self._newest_gaze = max(self._newest_gaze, stamp)
        self._gaze.append((stamp, x, y))
        while self._gaze[0][0] < stamp - LONGEST_LEAD_S:
            self._gaze.popleft()

    def add_frame(self, message: Message, stamp: float, arrived: float, ros_now: float) -> bool:
        """False for a frame that is a repeat or out of order, which is left out."""
        first, step = self._newest_frame == -math.inf, stamp - self._newest_frame
        if -LARGEST_SLIP_S <= step <= 0:
            return False
        on_time = -MOST_EARLY_S <= ros_now - (stamp + self._offset) <= MOST_LATE_S
        # A new offset restarts the graph too, or the length of a pause would count as dwell.
        if step < 0 or (self._restamp and not on_time):
            self._frames.clear()
            self._restart = not first
            self._offset = ros_now - stamp if self._restamp else 0.0
            self.slips += step > 0 and not first
        self._newest_frame = stamp
        self._frames.append((message, stamp, arrived))
        return True

    def has_due(self, now: float) -> bool:
        if not self._frames:
            return False
        _, stamp, arrived = self._frames[0]
        return self._newest_gaze >= stamp or now - arrived >= LONGEST_WAIT_S

    def take(self, now: float) -> Due[Message] | None:
        """The newest frame that is due, with all gaze up to it. Older frames are dropped."""
        if not self.has_due(now):
            return None
        while self.has_due(now):
            message, stamp, _ = self._frames.popleft()
        samples = []
        while self._gaze and self._gaze[0][0] <= stamp:
            samples.append(self._gaze.popleft())
        table = np.array(sorted(samples)).reshape(-1, 3)
        gaze = Gaze(table[:, 0] + self._offset, table[:, 1:])
        restart, self._restart = self._restart, False
        return Due(message, stamp, stamp + self._offset, gaze, restart, self._newest_gaze - stamp)
