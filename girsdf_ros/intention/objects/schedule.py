"""Decides when the detector is worth running, and on which view: the whole scene or a close-up.

What gaze is on gets a close-up as soon as it is new, changed or in doubt. If that does not settle
it, the whole scene follows. A change elsewhere can wait a little, and a still scene for seconds.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from girsdf_ros.core.records import CLOSE_UP_PERIOD_S, Floats, Pixels
from girsdf_ros.intention.objects.shots import Changes, Shot, thumbnail_of
from girsdf_ros.intention.objects.track import Track, View, stacked
from girsdf_ros.intention.scorers.dwell import HELD_REACH
from girsdf_ros.intention.scorers.shares import REACH, distances_outside

# The detector runs again once its last result is this old, if:
KNOWN_CHANGE_S = 0.45
"""Something has changed near the gaze, which is still on a known object."""
RETRY_S = 0.45
"""The detector gave a low score to what gaze is on."""
DOUBT_S = 1.0
"""An object elsewhere is in doubt."""
CHANGE_S = 2.0
"""Something elsewhere has changed."""
GAZED_S = 1.9
"""Nothing has changed near the gaze. So a swap for a look-alike goes unnoticed for this long."""
STILL_S = 5.0
"""Nothing has changed at all."""

FOLLOW_UP_S = 0.6
"""For this long after a run on one view, the other view has priority."""


class _Present:
    """The present frame. It is compared with an earlier shot only if a decision depends on that."""

    def __init__(self, time: float, image: Pixels, tracks: Sequence[Track]) -> None:
        self.time, self._image, self.tracks = time, image, tracks
        self._changes: dict[Shot, Changes] = {}

    @cached_property
    def _thumbnail(self) -> Pixels:
        return thumbnail_of(self._image)[0]

    def age_of(self, shot: Shot) -> float:
        return self.time - shot.time

    def changes_since(self, shot: Shot) -> Changes:
        if shot not in self._changes:
            self._changes[shot] = shot.changes(self._thumbnail)
        return self._changes[shot]

    def needs_whole_scene(self, whole: Shot) -> bool:
        """Whether it is time for another run, wherever the wearer is looking."""
        age = self.age_of(whole)
        return (
            age >= STILL_S
            or (age >= DOUBT_S and any(track.in_doubt for track in self.tracks))
            or (age >= CHANGE_S and self.changes_since(whole).anywhere())
        )


class _Look:
    """What is known about the place that gaze is on."""

    def __init__(self, present: _Present, gaze: Floats, error_px: float, shots: list[Shot]) -> None:
        self.present = present
        boxes = stacked([track.box for track in present.tracks])
        near = (distances_outside(gaze[None], boxes)[0] <= HELD_REACH * error_px).tolist()
        tracks = [track for track, is_near in zip(present.tracks, near, strict=True) if is_near]
        self.is_on_known_object = bool(tracks)
        self._in_doubt = any(t.in_doubt or present.time - t.seen_at >= GAZED_S for t in tracks)
        self._area = np.concatenate([gaze - REACH * error_px, gaze + REACH * error_px])
        # The detector's scores vary from frame to frame, so a weak box is worth another try.
        has_waited = all(present.age_of(shot) >= RETRY_S for shot in shots)
        self.needs_retry = has_waited and any(shot.is_unsure_of(gaze) for shot in shots)

    def has_changed_since(self, shot: Shot) -> bool:
        return self.present.changes_since(shot).inside(self._area)

    def outdates(self, shot: Shot, wait_s: float) -> bool:
        """On a known object, a change counts only once the shot is `wait_s` old."""
        must_wait = self.is_on_known_object and self.present.age_of(shot) < wait_s
        return self._in_doubt or (not must_wait and self.has_changed_since(shot))


class DetectorSchedule:
    """Works in the pixels of the images that it is given. Make a new one whenever time jumps."""

    def __init__(self) -> None:
        self._shots: dict[View, Shot] = {}
        self._close_up_came_at = -math.inf

    def move_with_head(self, homography: Floats) -> None:
        for shot in self._shots.values():
            shot.to_present = homography @ shot.to_present

    def note_close_up(self, time: float) -> None:
        """A close-up came with this frame. Most frames have none, and some graphs make none."""
        self._close_up_came_at = time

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
        region: Floats | None,
    ) -> View | None:
        """`gaze` is the newest point. `region` is that of this frame's close-up, if it has one."""
        if (whole := self._shots.get(View.WHOLE)) is None:
            return View.WHOLE
        present = _Present(time, image, tracks)
        if gaze is not None:
            look = _Look(present, gaze, error_px, list(self._shots.values()))
            if view := self._view_for(look, whole, region):
                return view
        return View.WHOLE if present.needs_whole_scene(whole) else None

    def _view_for(self, look: _Look, whole: Shot, region: Floats | None) -> View | None:
        close = self._shots.get(View.CLOSE_UP)
        if look.present.time - self._close_up_came_at > 2 * CLOSE_UP_PERIOD_S:
            # No close-ups are coming, so the whole scene has to serve.
            return View.WHOLE if look.needs_retry or look.outdates(whole, KNOWN_CHANGE_S) else None
        if close and whole.time < close.time and _whole_must_follow(look, whole, close):
            return View.WHOLE
        if region is None:
            return None
        if _is_new_and_large(look, whole, close, region):
            return View.WHOLE
        return View.CLOSE_UP if _needs_close_up(look, close, region) else None


def _whole_must_follow(look: _Look, whole: Shot, close: Shot) -> bool:
    """Whether the last run, on a close-up, left a doubt that needs the whole scene."""
    just_ran = look.present.age_of(close) < FOLLOW_UP_S
    return (
        look.present.needs_whole_scene(whole)
        or look.needs_retry
        or (just_ran and look.outdates(whole, DOUBT_S))
    )


def _is_new_and_large(look: _Look, whole: Shot, close: Shot | None, region: Floats) -> bool:
    """Whether gaze is on something new that reaches beyond the close-up, which would cut it off."""
    whole_ran_last = close is not None and close.time < whole.time
    if look.is_on_known_object or (whole_ran_last and look.present.age_of(whole) < FOLLOW_UP_S):
        return False
    return look.has_changed_since(whole) and look.present.changes_since(whole).outside(region)


def _needs_close_up(look: _Look, close: Shot | None, region: Floats) -> bool:
    return (
        close is None
        or look.needs_retry
        or look.present.age_of(close) >= GAZED_S
        or not close.is_centred_like(region)
        or look.outdates(close, KNOWN_CHANGE_S)
    )
