"""HitScan with run-length filtering, Eq. 7-8 of GazeEMD, with its run lengths in seconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import AlignedGaze, Floats
from girsdf_ros.intention.scorers.baseline import Baseline, contain, frontmost
from girsdf_ros.intention.scorers.scorer import Sighting

LONGEST_STEP = 3
"""In sample periods. Samples further apart are not consecutive: some between them were lost."""


@dataclass
class _Hits:
    first_of_run: float
    last: float
    looking: bool = False


class HitScan(Baseline):
    def __init__(self, settings: GazeYoloSettings) -> None:
        super().__init__(settings)
        self._hits: dict[int, _Hits] = {}
        self._scanned_to = -math.inf

    def choose(
        self, objects: Sequence[Sighting], boxes: Floats, aligned: AlignedGaze
    ) -> int | None:
        new, period = aligned.gaze.between(self._scanned_to, math.inf), 1 / aligned.gaze_rate_hz
        for time, point in zip(new.time.tolist(), new.xy, strict=True):
            self._end_looks(time - period, period)
            for row in np.flatnonzero(contain(boxes, point)).tolist():
                hits = self._hits.setdefault(objects[row].id, _Hits(time, time))
                if hits.last != self._scanned_to or time - hits.last > LONGEST_STEP * period:
                    hits.first_of_run = time
                hits.last = time
                # A run of n samples lasts n periods, and T1 is the nearest whole number of them.
                hits.looking |= time - hits.first_of_run + 1.5 * period > self.settings.look_s
            self._scanned_to = time
        self._end_looks(max(self._scanned_to, aligned.info.time - period), period)

        looks = {key: hits.last for key, hits in self._hits.items() if hits.looking}
        last_hit = np.array([looks.get(item.id, -math.inf) for item in objects])
        return frontmost(boxes, np.isfinite(last_hit) & (last_hit == last_hit.max(initial=-np.inf)))

    def _end_looks(self, now: float, period: float) -> None:
        """Goes by time and not by a count of samples, so that a look ends if samples stop."""
        longest = max(self.settings.look_exit_s, 2 * period) - period / 2
        self._hits = {key: hits for key, hits in self._hits.items() if now - hits.last < longest}
