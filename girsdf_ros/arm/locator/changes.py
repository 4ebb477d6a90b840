"""Notices from the tag views that an object has gone, a second or so before the detector does."""

import cv2
import numpy as np

from girsdf_ros.arm.locator.head import Head
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.records import Box, Floats, Pixels
from girsdf_ros.intention.objects.appearance import looks_different, softened

SHRINK = 3
SHIFTS = np.array([(x, y, x, y) for x in (-2, 0, 2) for y in (-2, 0, 2)])
"""Offsets to try, in thumbnail pixels, since head motion predicts a box only roughly."""
CHANGED_S = 2.5
"""If the detector still finds the object after this long, only its appearance has changed."""


class Thumbnail:
    def __init__(self, time: float, grey: Pixels) -> None:
        small = cv2.resize(grey, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
        self.time, self.image = time, np.dstack([softened(np.asarray(small, np.uint8))] * 3)

    def find(self, box: Box, time: float, head: Head) -> Floats | None:
        """Maps a box from the frame at `time` into this picture; None if its centre is outside."""
        if (homography := head.motion(time, self.time)) is None:
            return None
        found = warp_boxes(np.array([box]), homography) / SHRINK
        x, y = found.reshape(2, 2).mean(axis=0)
        return found if 0 < x < self.image.shape[1] and 0 < y < self.image.shape[0] else None


class Appearance:
    """Whether an object's place looks different. Out of view, the last answer is kept."""

    def __init__(self) -> None:
        self.changed = False
        self._known: Thumbnail | None = None

    def compare(self, new: Thumbnail, box: Box, box_time: float, head: Head) -> None:
        if (now := new.find(box, box_time, head)) is None:
            return
        old = self._known
        then = old.find(box, box_time, head) if old and new.time - old.time < CHANGED_S else None
        if old is None or then is None:
            self.changed = False
        else:
            thens = then.repeat(len(SHIFTS), axis=0)
            self.changed = bool(looks_different(old.image, thens, new.image, now + SHIFTS).all())
        if not self.changed:
            self._known = new
