"""What the scene looked like when a detector was given it, and what has changed since."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.geometry import warp_boxes, warp_points
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.scorers.baseline import contain

THUMBNAIL_PX = 160
"""Images are halved until they fit in this. The default size ends at 104."""
TOLERANCE = 10
"""A pixel has changed if any colour is this many levels outside its neighbours' earlier range."""
CHANGED_PX = 4
SHARED_VIEW = 0.85
"""When less of an earlier picture is still in view, the head has turned to something new."""


@dataclass(frozen=True)
class Changes:
    """Masks over a shot's thumbnail. The methods take boxes in the present image."""

    changed: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    from_present: Floats

    def anywhere(self) -> bool:
        return bool(self.changed.sum() >= CHANGED_PX or self.shown.mean() < SHARED_VIEW)

    def inside(self, box: Floats) -> bool:
        patch = self._patch(box)
        return bool(not patch.size or patch.sum() >= CHANGED_PX)

    def outside(self, box: Floats) -> bool:
        return bool(self.changed.sum() - self._patch(box).sum() >= CHANGED_PX)

    def _patch(self, box: Floats) -> NDArray[np.bool_]:
        corners = np.nan_to_num(warp_points(box.reshape(2, 2), self.from_present))
        x0, y0, x1, y1 = corners.ravel().clip(0, 1e6)
        return self.changed[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)]


class Shot:
    def __init__(self, time: float, image: Pixels, region: Floats | None) -> None:
        self.time, self.region, self.to_present = time, region, np.eye(3)
        self.unsure = np.empty((0, 4))
        """The boxes that the detector gave a low score."""
        thumbnail, self._step = thumbnail_of(image)
        # Head motion is only known to a pixel or so, and near things shift against far ones.
        around, margin = np.ones((3, 3), np.uint8), np.full_like(thumbnail, TOLERANCE)
        self._low = cv2.subtract(cv2.erode(thumbnail, around), margin)
        self._high = cv2.add(cv2.dilate(thumbnail, around), margin)

    def changes(self, thumbnail: Pixels) -> Changes:
        scale = np.array([self._step, self._step, 1.0])
        from_thumbnail = np.linalg.inv(self.to_present * scale / scale[:, None])
        aligned = cv2.warpPerspective(thumbnail, from_thumbnail, thumbnail.shape[1::-1])
        shown = aligned[..., 3] == 255
        changed = shown & (cv2.inRange(aligned, self._low, self._high) == 0)
        return Changes(changed, shown, from_thumbnail / scale)

    def is_unsure_of(self, gaze: Floats) -> bool:
        return bool(contain(warp_boxes(self.unsure, self.to_present), gaze).any())

    def is_centred_like(self, region: Floats) -> bool:
        assert self.region is not None
        shift = warp_boxes(self.region[None], self.to_present)[0] - region
        return bool((np.abs(shift[:2] + shift[2:]) / 2 < (region[2:] - region[:2]) / 3).all())


def thumbnail_of(image: Pixels) -> tuple[Pixels, int]:
    """A thumbnail and its scale. After a warp, its alpha channel shows which pixels are real."""
    step = 1
    while max(image.shape) > THUMBNAIL_PX:
        image, step = np.asarray(cv2.pyrDown(image), np.uint8), 2 * step
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), np.uint8), step
