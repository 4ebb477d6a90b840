"""Keeps objects' ids and boxes between the results of a slow detector.

A keyframe is a frame given to the detector. Its result arrives frames later, so it is matched with
where the tracks were in that keyframe, and then moved as they have moved since. Boxes follow head
motion, corrected by optical flow from the last keyframe, so that errors do not add up and a hand
that covers an object does not carry its box away.

An object that moves or looks different is in doubt until the detector finds it in a later frame.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from girsdf_ros.core.geometry import clip_boxes, warp_boxes, warp_points
from girsdf_ros.core.optical_flow import grey
from girsdf_ros.core.records import AlignedGaze, Floats, FrameInfo, Pixels
from girsdf_ros.intention.objects.appearance import (
    differ,
    differs_in_any_pose,
    samples_of,
    softened,
)
from girsdf_ros.intention.objects.box_flow import box_shifts
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.matching import is_duplicate, match
from girsdf_ros.intention.objects.track import Keyframe, Track, View, stacked
from girsdf_ros.intention.scorers.scorer import Sighting

MISSES_SHOWN = 1
"""An object stays in the scene until the detector has missed it more often than this in a row."""
REMEMBERED_S = 3.0
"""An object that is found again within this time keeps its id."""
UNCONFIRMED_S = 8.0
"""An object is dropped after this long unseen, even if no view was expected to show it."""
CALM_PX = 0.75
"""Boxes that optical flow moves by less than this need no correcting."""
CALM_S = 0.095
"""While the scene is still, optical flow corrects the boxes only every third frame at 30 Hz."""
CHANGE_TOLERANCE = 0.6
"""As a share of the object's contrast. It is low because taking a clear bottle changes little."""
HIDDEN_S = 0.06
"""An object that looks different for this long has not just been blurred in a frame or two."""
DRIFT_FADING_S = 0.12
"""Time constant with which a track's drift decays."""
MOVING_DEG = 1.2
"""An object that has drifted this far is moving. With that decay, it takes 10 degrees a second."""
PARALLAX = 0.3
"""A near object drifts against the background by up to this share of the head's motion."""


class Tracker:
    """Works in the pixels of the images that it is given."""

    def __init__(self, min_score: float, ids: Iterator[int] | None = None) -> None:
        """Two trackers that are given the same `ids` never use the same one."""
        self._min_score = min_score
        self.keeping_score = min_score / 2
        """A known object is kept at half the score that a new one needs, so it does not flicker."""
        # Never reused, even after a reset, so a subscriber cannot take one object for another.
        self._ids = ids or count()
        self._info: FrameInfo | None = None
        self._now = 0.0
        self._moving_px = math.inf
        self.to_scene = np.ones(4)
        """Multiplies a box into the pixels of the full-size scene."""
        self.reset()

    def reset(self) -> None:
        self._tracks: list[Track] = []
        self._keyframe: Keyframe | None = None
        self._pending: Keyframe | None = None
        self._turned = np.zeros(2)
        """How far the head has lately moved the middle of the image."""
        self.followed_at = -math.inf
        self._calm = False
        """The last `follow` found nothing to correct."""

    def advance(self, aligned: AlignedGaze, image: Pixels) -> Floats | None:
        """Moves on to a frame. Returns the head's motion, or None if the tracker was reset."""
        previous, info = self._info, aligned.info
        self._info, self._now = info, info.time
        scale = np.array([info.width / image.shape[1], info.height / image.shape[0], 1.0])
        self.to_scene = scale[[0, 1, 0, 1]]
        self._moving_px = info.pixels(MOVING_DEG) / scale[0]
        # After a turn that could not be followed, an identical neighbour may be in an object's box.
        if previous is None or not (
            info.follows(previous) and aligned.motion.reaches(previous.time)
        ):
            self.reset()
            return None
        motion: Floats = aligned.motion.since(previous.time) * scale / scale[:, None]
        self.move_with_head(motion)
        fading = math.exp((previous.time - info.time) / DRIFT_FADING_S)
        middle = np.array(image.shape[1::-1]) / 2
        self._turned = fading * self._turned + warp_points(middle, motion) - middle
        for track in self._tracks:
            track.drift *= fading
        return motion

    def sightings(self, tracks: list[Track], longest_unseen_s: float = math.inf) -> list[Sighting]:
        """The tracks, with their boxes in the pixels of the full-size scene."""
        assert self._info is not None
        boxes = stacked([track.box for track in tracks]) * self.to_scene
        boxes = clip_boxes(boxes, self._info.width, self._info.height)
        doubts = [t.in_doubt or self._now - t.seen_at > longest_unseen_s for t in tracks]
        return [
            Sighting(track.id, track.label, tuple(box), in_doubt, track.score, track.hidden)
            for track, box, in_doubt in zip(tracks, boxes.tolist(), doubts, strict=True)
        ]

    def move_with_head(self, homography: Floats) -> None:
        boxes = warp_boxes(stacked([track.box for track in self._tracks]), homography)
        for track, box in zip(self._tracks, boxes, strict=True):
            track.box = box
        if self._pending:
            self._pending.to_present = homography @ self._pending.to_present

    def mark_keyframe(self, time: float, image: Pixels, region: Floats | None = None) -> None:
        """`region` is the box that the detector is given as a close-up; None for the whole."""
        if self.followed_at != self._now:
            # Check for changes first, or an object swapped just now would pass for the old one.
            self.follow(image)
        self._pending = Keyframe(time, image, region)
        for track in self._tracks:
            track.pending_box, track.pending_changed = track.box, track.changed

    def merge(self, detections: Detections, are_distinct: bool = False) -> dict[int, int]:
        """Takes the detector's result for the keyframe marked last. Returns each id's row in it."""
        keyframe = self._pending
        assert keyframe is not None
        self._keyframe, self._pending, self._calm = keyframe, None, False
        self._tracks = [
            track
            for track in self._tracks
            if keyframe.time < min(track.missed_at + REMEMBERED_S, track.seen_at + UNCONFIRMED_S)
        ]
        # Left to right, so that new ids do not depend on which of two close scores is higher.
        order = detections.boxes[:, 0].argsort()
        rows = order[keyframe.shows(detections.boxes[order])].tolist()
        detections, row_of = detections[rows], {}
        matches = match(detections, self._tracks, keyframe.size)
        matched = {track.id for track in matches.values()}
        for track in self._tracks:
            track.keyframe_box = track.pending_box
            # A view in which the object is too small to find does not count as a miss.
            expected = keyframe.view in track.views and keyframe.shows(track.pending_box)
            if track.id not in matched and (expected or track.pending_changed):
                track.misses += 1
                track.missed_at = min(track.missed_at, keyframe.time)

        carried = warp_boxes(detections.boxes, keyframe.to_present)
        for row, box in enumerate(detections.boxes):
            score, sure = float(detections.scores[row]), detections.scores[row] >= self._min_score
            if row in matches:
                track = matches[row]
            elif sure and (are_distinct or not is_duplicate(detections, row, self._tracks)):
                track = Track(next(self._ids), carried[row], box, box, keyframe.time)
                self._tracks.append(track)
            else:
                continue
            _take_result(track, keyframe, box, detections.labels[row], score, sure)
            row_of[track.id] = rows[row]
        return row_of

    def known_ids(self) -> list[int]:
        return [track.id for track in self._tracks]

    def follow_if_due(self, image: Pixels) -> list[Track]:
        """`follow`, unless all is calm and it has run lately."""
        tracks = self.in_view()
        is_due = not self._calm or self._now - self.followed_at >= CALM_S
        return self.follow(image) if is_due or self._sees_change(image, tracks) else tracks

    def follow(self, image: Pixels) -> list[Track]:
        """Corrects the boxes by what `image` shows, and returns the tracks in view."""
        tracks, self._calm, self.followed_at = self.in_view(), True, self._now
        if not tracks or self._keyframe is None:
            return []
        boxes = stacked([track.box for track in tracks])
        keyframe_boxes = stacked([track.keyframe_box for track in tracks])
        shifts = box_shifts(self._keyframe.in_grey, keyframe_boxes, grey(image), boxes)
        boxes += shifts[:, [0, 1, 0, 1]]
        soft = softened(image)
        known, present = _appearances(tracks), samples_of(soft, boxes)
        changes = differ(known, present, CHANGE_TOLERANCE).tolist()
        for row in np.flatnonzero(changes):
            changes[row] = differs_in_any_pose(known[row], soft, boxes[row], CHANGE_TOLERANCE)
        for track, box, shift, changed in zip(tracks, boxes, shifts, changes, strict=True):
            # If it looked different and was then given another label, it may be another object.
            track.box, track.changed = box, changed or (track.disputed and track.pending_changed)
            track.changed_at = min(track.changed_at, self._now) if track.changed else np.inf
            track.hidden = self._now - track.changed_at >= HIDDEN_S
            track.drift += shift
            if track.changed or self._is_moving(track):
                track.disturbed_at = self._now
        self._calm = not any(changes) and bool(np.abs(shifts).max() < CALM_PX)
        return tracks

    def _is_moving(self, track: Track) -> bool:
        """It must move against both the background and the picture. When a wearer walks and keeps
        facing a still object, it moves against the background alone."""
        least_px = min(math.hypot(*track.drift), math.hypot(*(track.drift + self._turned)))
        return least_px > self._moving_px + PARALLAX * math.hypot(*self._turned)

    def _sees_change(self, image: Pixels, tracks: list[Track]) -> bool:
        """Whether any of them looks different. Much cheaper than `follow`."""
        if not tracks:
            return False
        present = samples_of(softened(image), stacked([track.box for track in tracks]))
        return bool(differ(_appearances(tracks), present, CHANGE_TOLERANCE).any())

    def in_view(self) -> list[Track]:
        """The tracks that have not been given up, and are at least a quarter inside the image."""
        if self._keyframe is None:
            return []
        width, height = self._keyframe.size

        def is_shown(x0: float, y0: float, x1: float, y1: float) -> bool:
            inside = max(0, min(x1, width) - max(x0, 0)) * max(0, min(y1, height) - max(y0, 0))
            return inside > 0.25 * max(0, (x1 - x0) * (y1 - y0))

        return [t for t in self._tracks if t.misses <= MISSES_SHOWN and is_shown(*t.box.tolist())]


def _take_result(
    track: Track, keyframe: Keyframe, box: Floats, label: str, score: float, sure: bool
) -> None:
    """Updates a track that the detector has found at `box` in the keyframe."""
    if track.misses:
        track.views.clear()
    if sure or not track.views:
        track.views.add(keyframe.view)
    # A weak result may be of whatever covers the object, and must not become its appearance.
    confirms = sure or not track.pending_changed
    if confirms and keyframe.is_best_view_of(track):
        track.box, track.keyframe_box = box + track.box - track.pending_box, box
        track.refined_at = keyframe.time if keyframe.view is View.CLOSE_UP else -np.inf
        # Scores weigh an object's share of the gaze, so one weak result only halves the drop.
        track.score = score if sure else (score + track.score) / 2
        track.vote(label)
    if confirms:
        track.appearance = samples_of(keyframe.soft, track.keyframe_box[None])[0]
        track.confirmed_at = keyframe.time
    track.seen_at, track.misses, track.missed_at = keyframe.time, 0, np.inf


def _appearances(tracks: list[Track]) -> Pixels:
    return np.array([track.appearance for track in tracks])
