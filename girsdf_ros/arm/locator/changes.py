"""Notices from the tag views that an object has gone, a second or so before the detector does."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from girsdf_ros.arm.locator.head import Head
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.records import Box, Floats, Pixels
from girsdf_ros.intention.objects.appearance import looks_different, softened

SHRINK = 3
SLIPS = np.array([(x, y, x, y) for x in (-2, 0, 2) for y in (-2, 0, 2)])
"""In shrunk pixels: head motion does not carry a box exactly."""
DOUBTED_S = 2.5
"""What the detector still finds after this long has only changed its looks."""


@dataclass(frozen=True)
class Glimpse:
    time: float
    image: Pixels

    @classmethod
    def of(cls, time: float, grey: Pixels) -> Self:
        small = cv2.resize(grey, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        return cls(time, np.dstack([softened(np.asarray(small, np.uint8))] * 3))

    def find(self, box: Box, time: float, head: Head) -> Floats | None:
        """A box of the frame at `time`, in this picture; None if its middle is not."""
        if (homography := head.motion(time, self.time)) is None:
            return None
        found = warp_boxes(np.array([box]), homography) / SHRINK
        x, y = found.reshape(2, 2).mean(axis=0)
        return found if 0 < x < self.image.shape[1] and 0 < y < self.image.shape[0] else None


class Looks:
    """Of one object's place. While that is out of view, the last verdict stands."""

    def __init__(self) -> None:
        self.changed = False
        self._known: Glimpse | None = None

    def compare(self, new: Glimpse, box: Box, box_time: float, head: Head) -> None:
        if (now := new.find(box, box_time, head)) is None:
            return
        old = self._known
        then = old.find(box, box_time, head) if old and new.time - old.time < DOUBTED_S else None
        if old is None or then is None:
            self.changed = False
        else:
            thens = then.repeat(len(SLIPS), axis=0)
            self.changed = bool(looks_different(old.image, thens, new.image, now + SLIPS).all())
        if not self.changed:
            self._known = new
