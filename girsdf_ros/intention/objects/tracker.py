"""Keeps objects' ids and boxes between the results of a slow detector.

A keyframe is a frame given to the detector. Its result arrives frames later, so it is matched with
where the tracks were in that keyframe, and then moved as they have moved since. Boxes follow head
motion, corrected by optical flow from the last keyframe, so that errors do not add up and a hand
that covers an object does not carry its box away.

An object that moves or looks different is in doubt until the detector finds it in a later frame.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from girsdf_ros.core.geometry import areas, clip_boxes, iou, warp_boxes, warp_points
from girsdf_ros.core.optical_flow import follow_points, grey
from girsdf_ros.core.records import AlignedGaze, Box, Floats, FrameInfo, Pixels
from girsdf_ros.intention.objects.appearance import (
    differ,
    differs_in_any_pose,
    samples_of,
    softened,
)
from girsdf_ros.intention.objects.detectors.detector import Detections

SAME_LABEL_IOU, OTHER_LABEL_IOU = 0.2, 0.5
DUPLICATE_IOU = 0.3
MISSES_SHOWN = 1
"""An object stays in the scene until the detector has missed it more often than this in a row."""
REMEMBERED_S = 3.0
"""How long a missing object's id waits for it."""
UNCONFIRMED_S = 8.0
"""How long an object lasts that no view has been able to find or to miss."""
CALM_PX = 0.75
REFINED_S = 2.5
"""How long a close-up's box and label outrank the coarser ones from the whole scene."""
CUT_MARGIN_PX = 2.0
CHANGE_TOLERANCE = 0.6
"""Of an object's contrast. A clear bottle leaves much of its box as it was when it goes."""
HIDDEN_S = 0.06
"""An object that looks different for this long has not just been blurred in a frame or two."""
DRIFT_FADING_S = 0.12
MOVING_DEG = 1.2
"""Drift beyond this is a moving object: with that fading, one faster than 10 degrees a second."""
PARALLAX = 0.3
"""A near object drifts against the background by up to this share of the head's motion."""
PROBES = np.array([(x, y) for y in (0.25, 0.5, 0.75) for x in (0.25, 0.5, 0.75)])


class View(Enum):
    WHOLE = auto()
    CLOSE_UP = auto()


@dataclass
class Track:
    id: int
    box: Floats
    keyframe_box: Floats
    pending_box: Floats
    """Where it was in the keyframe that the detector is working on."""
    seen_at: float
    appearance: Pixels = field(init=False)
    """Samples of its box, from the last keyframe in which the detector confirmed it."""
    confirmed_at: float = -np.inf
    """The time of that keyframe."""
    disturbed_at: float = -np.inf
    """When it last moved or looked different."""
    drift: Floats = field(default_factory=lambda: np.zeros(2))
    """How far it has lately moved against the background."""
    refined_at: float = -np.inf
    """When a close-up last gave its box."""
    score: float = 1.0
    changed: bool = False
    """What is in the box no longer has that appearance: the object is covered, or gone."""
    changed_at: float = np.inf
    """The first of the frames in a row in which it has not."""
    hidden: bool = False
    """That was at least `HIDDEN_S` ago."""
    pending_changed: bool = False
    misses: int = 0
    missed_at: float = np.inf
    """The first of those in a row."""
    disputed: bool = False
    """The last result gave it another label."""
    views: set[View] = field(default_factory=set)
    """Those in which the detector makes it out."""
    votes: Counter[str] = field(default_factory=Counter)

    @property
    def label(self) -> str:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def in_doubt(self) -> bool:
        return self.misses > 0 or self.disturbed_at >= self.confirmed_at or self.disputed


@dataclass
class _Keyframe:
    time: float
    image: Pixels
    region: Floats | None
    to_present: Floats = field(default_factory=lambda: np.eye(3))

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @cached_property
    def in_grey(self) -> Pixels:
        return grey(self.image)

    @cached_property
    def soft(self) -> Pixels:
        return softened(self.image)

    @property
    def view(self) -> View:
        return View.WHOLE if self.region is None else View.CLOSE_UP

    def shows(self, boxes: Floats) -> NDArray[np.bool_]:
        """Whether the detector saw as much of each box as the scene does."""
        if self.region is None:
            return np.ones(boxes.shape[:-1], dtype=bool)
        inward = np.array([1, 1, -1, -1])
        at_scene_edge = np.abs(self.region - (0, 0, *self.size)) < CUT_MARGIN_PX
        return np.all(at_scene_edge | (inward * (boxes - self.region) > CUT_MARGIN_PX), axis=-1)

    def is_best_view_of(self, track: Track) -> bool:
        if self.view is View.CLOSE_UP:
            return bool(self.shows(track.pending_box))
        return track.in_doubt or track.pending_changed or self.time - track.refined_at > REFINED_S


class Tracker:
    """Works in the pixels of the images that it is given."""

    def __init__(self, min_score: float) -> None:
        self._min_score = min_score
        # Never reused, even after a reset, so a subscriber cannot take one object for another.
        self._ids = count()
        self._info: FrameInfo | None = None
        self._now = 0.0
        self._moving_px = math.inf
        self.to_scene = np.ones(4)
        """Multiplies a box into the pixels of the full-size scene."""
        self.reset()

    def reset(self) -> None:
        self._tracks: list[Track] = []
        self._keyframe: _Keyframe | None = None
        self._pending: _Keyframe | None = None
        self._turned = np.zeros(2)
        """How far the head has lately moved the middle of the image."""
        self.calm = False
        """The last `follow` found nothing to correct."""

    def advance(self, aligned: AlignedGaze, image: Pixels) -> Floats | None:
        """Moves on to a frame. Returns the head's motion, or None where all has been forgotten."""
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

    def scene_boxes(self, tracks: list[Track]) -> list[Box]:
        assert self._info is not None
        boxes = _rows([track.box for track in tracks]) * self.to_scene
        return list(map(tuple, clip_boxes(boxes, self._info.width, self._info.height).tolist()))

    def move_with_head(self, homography: Floats) -> None:
        boxes = warp_boxes(_rows([track.box for track in self._tracks]), homography)
        for track, box in zip(self._tracks, boxes, strict=True):
            track.box = box
        if self._pending:
            self._pending.to_present = homography @ self._pending.to_present

    def mark_keyframe(self, time: float, image: Pixels, region: Floats | None = None) -> None:
        """`region` is the box that the detector is given as a close-up; None for the whole."""
        self._pending = _Keyframe(time, image, region)
        for track in self._tracks:
            track.pending_box, track.pending_changed = track.box, track.changed

    def merge(self, detections: Detections) -> dict[int, int]:
        """Takes the detector's result for the keyframe marked last. Returns each id's row in it."""
        keyframe = self._pending
        assert keyframe is not None
        self._keyframe, self._pending, self.calm = keyframe, None, False
        self._tracks = [
            track
            for track in self._tracks
            if keyframe.time < min(track.missed_at + REMEMBERED_S, track.seen_at + UNCONFIRMED_S)
        ]
        # Left to right, so that new ids do not depend on which of two close scores is higher.
        order = detections.boxes[:, 0].argsort()
        rows = order[keyframe.shows(detections.boxes[order])].tolist()
        detections, row_of = detections[rows], {}
        matches = self._match(detections, keyframe.size)
        matched = {track.id for track in matches.values()}
        for track in self._tracks:
            track.keyframe_box = track.pending_box
            # A small object is not missed by a view that could never make it out.
            expected = keyframe.view in track.views and keyframe.shows(track.pending_box)
            if track.id not in matched and (expected or track.pending_changed):
                track.misses += 1
                track.missed_at = min(track.missed_at, keyframe.time)

        carried = warp_boxes(detections.boxes, keyframe.to_present)
        for row, box in enumerate(detections.boxes):
            sure = detections.scores[row] >= self._min_score
            if row in matches:
                track = matches[row]
            elif sure and not self._is_duplicate(detections, row):
                track = Track(next(self._ids), carried[row], box, box, keyframe.time)
                self._tracks.append(track)
            else:
                continue
            if track.misses:
                track.views.clear()
            if sure or not track.views:
                track.views.add(keyframe.view)
            # A weak result may be what covers the object, and must not become its appearance.
            confirms = sure or not track.pending_changed
            if confirms and keyframe.is_best_view_of(track):
                track.box, track.keyframe_box = box + track.box - track.pending_box, box
                track.refined_at = keyframe.time if keyframe.view is View.CLOSE_UP else -np.inf
                # One weak result must not hand the object's gaze to its neighbour.
                score = float(detections.scores[row])
                track.score = score if sure else (score + track.score) / 2
                _vote(track.votes, detections.labels[row])
                track.disputed = track.label != detections.labels[row]
            if confirms:
                track.appearance = samples_of(keyframe.soft, track.keyframe_box[None])[0]
                track.confirmed_at = keyframe.time
            track.seen_at, track.misses, track.missed_at = keyframe.time, 0, np.inf
            row_of[track.id] = rows[row]
        return row_of

    def follow(self, image: Pixels) -> list[Track]:
        """Corrects the boxes by what `image` shows, and returns the tracks in view."""
        tracks, self.calm = self.in_view(), True
        if not tracks or self._keyframe is None:
            return []
        boxes = _rows([track.box for track in tracks])
        keyframe_boxes = _rows([track.keyframe_box for track in tracks])
        start, guess = _probes(keyframe_boxes), _probes(boxes)
        in_grey = self._keyframe.in_grey
        end, found = follow_points(in_grey, grey(image), start, guess, window=11, levels=2)
        probed = (end - guess).reshape(len(tracks), -1, 2)
        shifts = _agreed_shifts(probed, found.reshape(len(tracks), -1))
        boxes += shifts[:, [0, 1, 0, 1]]
        soft = softened(image)
        known, present = _appearances(tracks), samples_of(soft, boxes)
        changes = differ(known, present, CHANGE_TOLERANCE).tolist()
        for row in np.flatnonzero(changes):
            changes[row] = differs_in_any_pose(known[row], soft, boxes[row], CHANGE_TOLERANCE)
        for track, box, shift, changed in zip(tracks, boxes, shifts, changes, strict=True):
            # Looking different and then being named differently, it may be another object.
            track.box, track.changed = box, changed or (track.disputed and track.pending_changed)
            track.changed_at = min(track.changed_at, self._now) if track.changed else np.inf
            track.hidden = self._now - track.changed_at >= HIDDEN_S
            track.drift += shift
            if track.changed or self._is_moving(track):
                track.disturbed_at = self._now
        self.calm = not any(changes) and bool(np.abs(shifts).max() < CALM_PX)
        return tracks

    def _is_moving(self, track: Track) -> bool:
        """Against both the background and the picture. For a wearer who moves and keeps facing an
        object, it is the background that slides."""
        least_px = min(math.hypot(*track.drift), math.hypot(*(track.drift + self._turned)))
        return least_px > self._moving_px + PARALLAX * math.hypot(*self._turned)

    def sees_change(self, image: Pixels, tracks: list[Track]) -> bool:
        """Whether any of them looks different. Much cheaper than `follow`."""
        if not tracks:
            return False
        present = samples_of(softened(image), _rows([track.box for track in tracks]))
        return bool(differ(_appearances(tracks), present, CHANGE_TOLERANCE).any())

    def in_view(self) -> list[Track]:
        """The tracks that have not been given up, and that a quarter or more of is in the image."""
        if self._keyframe is None:
            return []
        width, height = self._keyframe.size

        def is_shown(x0: float, y0: float, x1: float, y1: float) -> bool:
            inside = max(0, min(x1, width) - max(x0, 0)) * max(0, min(y1, height) - max(y0, 0))
            return inside > 0.25 * max(0, (x1 - x0) * (y1 - y0))

        return [t for t in self._tracks if t.misses <= MISSES_SHOWN and is_shown(*t.box.tolist())]

    def _is_duplicate(self, detections: Detections, row: int) -> bool:
        """Whether a box is a part of a known object, or a looser box around it. Tracking both would
        split the object's gaze, so that neither could be committed to."""
        label, box = detections.labels[row], detections.boxes[row]
        better = (np.array(detections.labels) == label) & (
            detections.scores > detections.scores[row]
        )
        seen = [t.pending_box for t in self._tracks if t.label == label and not t.misses]
        others = _rows([*detections.boxes[better], *seen])
        overlap = iou(box[None], others)[0]
        # Where one box is wholly inside the other, their IoU is the ratio of their areas.
        nested = np.minimum(areas(others), areas(box)) / np.maximum(areas(others), areas(box)).clip(
            1
        )
        return bool(((overlap > DUPLICATE_IOU) & (overlap > 0.75 * nested)).any())

    def _match(self, detections: Detections, size: tuple[int, int]) -> dict[int, Track]:
        boxes = clip_boxes(_rows([track.pending_box for track in self._tracks]), *size)
        overlap = iou(detections.boxes, boxes)
        known = np.array([track.label for track in self._tracks], dtype=str)
        same = np.array(detections.labels, dtype=str)[:, None] == known
        allowed = overlap >= np.where(same, SAME_LABEL_IOU, OTHER_LABEL_IOU)
        # A track that is being seen has first claim; one left over from a stray box must not
        # take its object, and so change the object's id.
        current = np.array([track.misses == 0 for track in self._tracks])
        merit = allowed * (overlap + 0.5 * same + 0.25 * current) * detections.scores[:, None]
        rows, columns = linear_sum_assignment(merit, maximize=True)
        return {
            int(r): self._tracks[c] for r, c in zip(rows, columns, strict=True) if allowed[r, c]
        }


def _vote(votes: Counter[str], label: str) -> None:
    """One odd result does not rename an object, and a few in a row do."""
    votes.subtract(other for other in list(votes) if other != label and votes[other] > 0)
    votes[label] = min(votes[label] + 1, 3)


def _appearances(tracks: list[Track]) -> Pixels:
    return np.array([track.appearance for track in tracks])


def _rows(boxes: list[Floats]) -> Floats:
    return np.array(boxes, dtype=float).reshape(-1, 4)


def _probes(boxes: Floats) -> Floats:
    return (boxes[:, None, :2] + PROBES * (boxes[:, 2:] - boxes[:, :2])[:, None]).reshape(-1, 2)


def _agreed_shifts(shifts: Floats, found: NDArray[np.bool_]) -> Floats:
    """For each box, the shift that most of its probes agree on, or none."""
    close = np.linalg.norm(shifts[:, :, None] - shifts[:, None], axis=-1) < 2.0
    close &= found[:, :, None] & found[:, None]
    agreeing = close[np.arange(len(close)), close.sum(axis=2).argmax(axis=1)]
    support = agreeing.sum(axis=1, keepdims=True)
    total = np.where(agreeing[..., None], shifts, 0).sum(axis=1)
    return np.where(support >= 4, total / np.maximum(support, 1), 0.0)
