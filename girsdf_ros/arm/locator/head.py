"""The last seconds of tags and head motion, which give the camera's pose in any recent frame."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from girsdf_ros.arm.limits import TAGS_LOST_S
from girsdf_ros.arm.locator.pose import Pose
from girsdf_ros.arm.locator.tags import TagSighting
from girsdf_ros.core.records import AlignedGaze, Floats, HeadMotion, was_overtaken

KEPT_S = 4.0
SAME_FRAME_S = 0.11
"""Head motion this much older than a frame still serves, since it may be late or lost."""


class Head:
    def __init__(self) -> None:
        self._sightings: deque[TagSighting] = deque(maxlen=16)
        self._motion = HeadMotion(np.empty(0), np.empty((0, 3, 3)))
        self._suspect: dict[int, str] = {}

    def add_motion(self, aligned: AlignedGaze) -> None:
        old, new = self._motion, aligned.motion
        if len(old.time) and was_overtaken(new.time[-1], old.time[-1]):
            return
        if len(old.time) and new.time[0] - 1e-4 <= old.time[-1] <= new.time[-1]:
            kept = (old.time < new.time[0] - 1e-4) & (old.time > new.time[-1] - KEPT_S)
            earlier = new.since(old.time[-1]) @ old.to_present[kept]
            times = np.append(old.time[kept], new.time)
            new = HeadMotion(times, np.concatenate([earlier, new.to_present]))
        self._motion = new

    def add_tags(self, sighting: TagSighting) -> None:
        """One tag alone always fits, so a suspect tag is trusted again only beside another."""
        if sighting.problem:
            self._suspect |= dict.fromkeys(sighting.placed, sighting.problem)
        elif len(sighting.placed) > 1:
            self._suspect = {i: why for i, why in self._suspect.items() if i not in sighting.placed}
        elif suspect := sighting.placed & self._suspect.keys():
            sighting = replace(sighting, pose=None, problem=self._suspect[min(suspect)])
        self._sightings.append(replace(sighting, image=None))

    def is_newer(self, sighting: TagSighting) -> bool:
        """False for a sighting that is out of order, or repeated."""
        newest = self._sightings[-1].info.time if self._sightings else -np.inf
        return not (sighting.info.time == newest or was_overtaken(sighting.info.time, newest))

    def sightings(self, time: float) -> Iterator[tuple[TagSighting, Floats]]:
        """The newest first, each with the homography from its frame to the one at `time`."""
        for sighting in reversed(self._sightings):
            if (homography := self.motion(sighting.info.time, time)) is not None:
                yield sighting, homography

    def motion(self, start: float, end: float) -> Floats | None:
        """The homography from one frame to another, if both are recent."""
        if not (self.covers(start) and self.covers(end)):
            return None
        return np.asarray(np.linalg.pinv(self._motion.since(end)) @ self._motion.since(start))

    def pose(self, time: float) -> Pose | str:
        """The pose, or why there is none."""
        if not self._sightings or time - self._sightings[-1].info.time > TAGS_LOST_S:
            return "no picture has come on tag_view to find the tags in"
        if problem := self._sightings[-1].problem:
            return problem
        if not self.covers(time):
            return "no head motion has come on aligned_gaze"
        for sighting, homography in self.sightings(time):
            age = abs(time - sighting.info.time)
            if sighting.problem or age > TAGS_LOST_S:
                break
            if sighting.pose:
                return sighting.pose.carried(homography, age)
        return "none of the layout's tags is in view; uncover one, or look at the table"

    def covers(self, time: float) -> bool:
        times = self._motion.time
        return bool(len(times) and times[0] - 1e-4 <= time <= times[-1] + SAME_FRAME_S)
