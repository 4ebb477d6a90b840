"""Decides when the detector is worth running, and on which view.

What gaze is on gets a close-up as soon as it is new, changed or in doubt, and then the whole scene
if that did not settle it. Changes elsewhere can wait a little, and a still scene for seconds.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from girsdf_ros.core.records import CLOSE_UP_PERIOD_S, Floats, Pixels
from girsdf_ros.intention.objects.shots import Shot, thumbnail_of
from girsdf_ros.intention.objects.tracker import Track, View
from girsdf_ros.intention.scorers.dwell import HELD_REACH
from girsdf_ros.intention.scorers.shares import REACH, distances_outside

# The age at which a view is taken again:
KNOWN_CHANGE_S = 0.45
"""Something has changed at the gaze, which is still on a known object."""
RETRY_S = 0.45
"""The detector was unsure of what gaze is on."""
DOUBT_S = 1.0
"""An object elsewhere is in doubt."""
CHANGE_S = 2.0
"""Something else has changed. It would get a close-up if it were looked at."""
GAZED_S = 1.9
"""Nothing seems to have changed at the gaze. A look-alike passes for the object this long."""
STILL_S = 5.0
"""Nothing seems to have changed at all."""

FOLLOW_UP_S = 0.6
"""For how long after one view it is the other's turn."""


class Lookout:
    """Works in the pixels of the images that it is given. Made anew whenever time jumps."""

    def __init__(self) -> None:
        self._shots: dict[View, Shot] = {}
        self._offered_at = -math.inf

    def move_with_head(self, homography: Floats) -> None:
        for shot in self._shots.values():
            shot.to_present = homography @ shot.to_present

    def note_offer(self, time: float) -> None:
        """A close-up came with this frame. Most frames have none, and some graphs never do."""
        self._offered_at = time

    def note_run(self, time: float, image: Pixels, region: Floats | None) -> None:
        self._shots[View.WHOLE if region is None else View.CLOSE_UP] = Shot(time, image, region)

    def note_result(self, unsure: Floats) -> None:
        max(self._shots.values(), key=lambda shot: shot.time).unsure = unsure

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
        thumbnail = cache(lambda: thumbnail_of(image)[0])
        since = cache(lambda shot: shot.changes(thumbnail()))
        age = time - whole.time
        scene_is_due = (
            age >= STILL_S
            or (age >= DOUBT_S and any(track.in_doubt for track in tracks))
            or (age >= CHANGE_S and since(whole).anywhere())
        )
        if gaze is None:
            return View.WHOLE if scene_is_due else None

        boxes = np.array([track.box for track in tracks]).reshape(-1, 4)
        on = distances_outside(gaze[None], boxes)[0] <= HELD_REACH * error_px
        gazed = [track for track, is_on in zip(tracks, on.tolist(), strict=True) if is_on]
        doubt = any(track.in_doubt or time - track.seen_at >= GAZED_S for track in gazed)
        # The detector's scores waver from frame to frame, so a weak box is worth another try.
        shots = self._shots.values()
        retry = all(time - s.time >= RETRY_S for s in shots) and any(
            s.is_unsure_of(gaze) for s in shots
        )
        around = np.concatenate([gaze - REACH * error_px, gaze + REACH * error_px])

        def misleads(shot: Shot, known_after_s: float) -> bool:
            may_ask = not gazed or time - shot.time >= known_after_s
            return doubt or (may_ask and since(shot).inside(around))

        if time - self._offered_at > 2 * CLOSE_UP_PERIOD_S:
            return View.WHOLE if scene_is_due or retry or misleads(whole, KNOWN_CHANGE_S) else None
        if close and whole.time < close.time:
            has_just_tried = time - close.time < FOLLOW_UP_S
            if scene_is_due or retry or (has_just_tried and misleads(whole, DOUBT_S)):
                return View.WHOLE
        if offered is None:
            return View.WHOLE if scene_is_due else None
        # Something new that reaches beyond the close-up needs the whole scene first.
        close_is_owed = close is not None and close.time < whole.time
        may_lead = not gazed and (age >= FOLLOW_UP_S or not close_is_owed)
        if may_lead and since(whole).inside(around) and since(whole).outside(offered):
            return View.WHOLE
        if (
            close is None
            or retry
            or time - close.time >= GAZED_S
            or not close.is_centred_like(offered)
            or misleads(close, KNOWN_CHANGE_S)
        ):
            return View.CLOSE_UP
        return View.WHOLE if scene_is_due else None
