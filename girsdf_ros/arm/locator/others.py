"""Joins a frame's targets to the people and obstacles, which come on a topic of their own."""

import math
from dataclasses import replace

from girsdf_ros.arm.limits import OBSTACLES_LOST_S
from girsdf_ros.core.records import ScoredObjects, was_overtaken


class OtherObjects:
    """DDS keeps no order between topics, so the list may be a frame old or new."""

    def __init__(self) -> None:
        self._newest: ScoredObjects | None = None

    def take(self, others: ScoredObjects) -> None:
        if not (self._newest and was_overtaken(others.info.time, self._newest.info.time)):
            self._newest = others

    def join(self, scored: ScoredObjects) -> tuple[ScoredObjects, float]:
        """Returns the list's age too. A stale list is left out, since the head has turned."""
        if not self._newest:
            return scored, math.inf
        age_s = scored.info.time - self._newest.info.time
        if abs(age_s) > OBSTACLES_LOST_S:
            return scored, abs(age_s)
        return replace(scored, others=self._newest.objects), max(age_s, 0.0)
