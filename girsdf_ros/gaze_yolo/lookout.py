"""Decides when the detector is worth running, and on which view.

What gaze is on gets a close-up as soon as it is new, changed or in doubt, and then the whole scene
if that did not settle it. Changes elsewhere can wait a little, and a still scene for seconds.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from girsdf_ros.common.geometry import warp_boxes, warp_points
from girsdf_ros.common.records import CLOSE_UP_PERIOD_S, Floats, Pixels
from girsdf_ros.gaze_yolo.scorers.dwell import HELD_REACH
from girsdf_ros.gaze_yolo.scorers.shares import REACH, distances_outside
from girsdf_ros.gaze_yolo.tracker import Track, View

# The age at which a view is taken again:
KNOWN_CHANGE_S = 0.45
"""Something has changed at the gaze, which is still on a known object."""
DOUBT_S = 1.0
"""An object elsewhere is in doubt."""
CHANGE_S = 2.0
"""Something else has changed. It would get a close-up if it were looked at."""
GAZED_S = 1.9
"""Nothing seems to have changed at the gaze. Too soon for an unseen swap to earn a commit."""
STILL_S = 5.0
"""Nothing seems to have changed at all."""

THUMBNAIL_PX = 160
"""At most; the default image halves to 104."""
TOLERANCE = 10
"""In levels of any colour, beyond those of the neighbouring pixels."""
CHANGED_PX = 4
SHARED_VIEW = 0.85
"""When less of an earlier picture is still in view, the head has turned to something new."""


class _Shot:
    """What the scene looked like when the detector was last given one of the views."""

    def __init__(self, time: float, image: Pixels, region: Floats | None) -> None:
        self.time, self.region, self.to_present = time, region, np.eye(3)
        thumbnail, self._step = _thumbnail(image)
        # Head motion is only known to a pixel or so, and near things shift against far ones.
        around, margin = np.ones((3, 3), np.uint8), np.full_like(thumbnail, TOLERANCE)
        self._low = cv2.subtract(cv2.erode(thumbnail, around), margin)
        self._high = cv2.add(cv2.dilate(thumbnail, around), margin)

    def differs(self, thumbnail: Pixels, box: Floats | None = None) -> bool:
        """Inside a box of the present image, or anywhere."""
        scale = np.array([self._step, self._step, 1.0])
        then = np.linalg.inv(self.to_present * scale / scale[:, None])
        aligned = cv2.warpPerspective(thumbnail, then, thumbnail.shape[1::-1])
        shown = aligned[..., 3] == 255
        changed = shown & (cv2.inRange(aligned, self._low, self._high) == 0)
        if box is None:
            return np.count_nonzero(changed) >= CHANGED_PX or shown.mean() < SHARED_VIEW
        x0, y0, x1, y1 = warp_points(box.reshape(2, 2) / self._step, then).ravel().clip(0, 1e6)
        patch = changed[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)]
        return not patch.size or np.count_nonzero(patch) >= CHANGED_PX

    def is_centred_like(self, region: Floats) -> bool:
        assert self.region is not None
        shift = warp_boxes(self.region[None], self.to_present)[0] - region
        return bool((np.abs(shift[:2] + shift[2:]) / 2 < (region[2:] - region[:2]) / 3).all())


class Lookout:
    """Works in the pixels of the images that it is given. Made anew whenever time jumps."""

    def __init__(self) -> None:
        self._shots: dict[View, _Shot] = {}
        self._last = View.WHOLE
        self._offered_at = -math.inf

    def move_with_head(self, homography: Floats) -> None:
        for shot in self._shots.values():
            shot.to_present = homography @ shot.to_present

    def note_offer(self, time: float) -> None:
        """A close-up came with this frame. Most frames have none, and some graphs never do."""
        self._offered_at = time

    def note_run(self, time: float, image: Pixels, region: Floats | None) -> None:
        self._last = View.WHOLE if region is None else View.CLOSE_UP
        self._shots[self._last] = _Shot(time, image, region)

    def choose(
        self,
        time: float,
        image: Pixels,
        tracks: Sequence[Track],
        gaze: Floats | None,
        error_px: float,
        offered: Floats | None,
    ) -> View | None:
        """`gaze` is the newest point, and `offered` the region of this frame's close-up."""
        whole, close = self._shots.get(View.WHOLE), self._shots.get(View.CLOSE_UP)
        if whole is None:
            return View.WHOLE
        thumbnail, _ = _thumbnail(image)
        age = time - whole.time
        scene_is_due = (
            age >= STILL_S
            or (age >= DOUBT_S and any(track.in_doubt for track in tracks))
            or (age >= CHANGE_S and whole.differs(thumbnail))
        )
        if gaze is None:
            return View.WHOLE if scene_is_due else None

        boxes = np.array([track.box for track in tracks]).reshape(-1, 4)
        on = distances_outside(gaze[None], boxes)[0] <= HELD_REACH * error_px
        gazed = [track for track, is_on in zip(tracks, on.tolist(), strict=True) if is_on]
        doubt = any(track.in_doubt or time - track.seen_at >= GAZED_S for track in gazed)
        around = np.concatenate([gaze - REACH * error_px, gaze + REACH * error_px])

        def misleads(shot: _Shot, known_after_s: float) -> bool:
            may_ask = not gazed or time - shot.time >= known_after_s
            return doubt or (may_ask and shot.differs(thumbnail, around))

        none_is_coming = time - self._offered_at > 2 * CLOSE_UP_PERIOD_S
        if self._last is View.CLOSE_UP or none_is_coming:
            known_after_s = KNOWN_CHANGE_S if none_is_coming else DOUBT_S
            if scene_is_due or misleads(whole, known_after_s):
                return View.WHOLE
        if offered is not None and (
            close is None
            or time - close.time >= GAZED_S
            or not close.is_centred_like(offered)
            or misleads(close, KNOWN_CHANGE_S)
        ):
            return View.CLOSE_UP
        return View.WHOLE if scene_is_due else None


def _thumbnail(image: Pixels) -> tuple[Pixels, int]:
    """Opaque, so that a warp marks what it lacks; and how many pixels go to one of its own."""
    step = 1
    while max(image.shape) > THUMBNAIL_PX:
        image, step = np.asarray(cv2.pyrDown(image), np.uint8), 2 * step
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), np.uint8), step
