"""Outlines what gaze rests on, and tracks it, with a segmenter that takes many frames to answer.

The scene is encoded once, and that encoding serves each new look until the picture changes there.
If the answer is unclear, or the thing is small, the close-up is encoded for a second opinion.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache

import numpy as np

from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.networks.inference import CUDA
from girsdf_ros.core.processes.parallel import background_worker
from girsdf_ros.core.records import AlignedGaze, CloseUp, Floats, Outline, Pixels
from girsdf_ros.intention.labels import UNNAMED
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.schedule import GAZED_S, KNOWN_CHANGE_S, STILL_S
from girsdf_ros.intention.objects.shots import Shot, thumbnail_of
from girsdf_ros.intention.objects.track import Track, stacked
from girsdf_ros.intention.objects.tracker import Tracker
from girsdf_ros.intention.outlines.answers import SOMETHING, SURE
from girsdf_ros.intention.outlines.search import Found, Picture, Shape, search
from girsdf_ros.intention.outlines.segmenter import Encoding, Segmenter
from girsdf_ros.intention.scorers.dwell import spread_of
from girsdf_ros.intention.scorers.scorer import Sighting

ENCODING_S, PROMPTING_S = 0.4, 0.1
"""Offline, an answer is used this long after its frame, about as it would be live on a CPU."""
REST_S, REST_DEG = 0.15, 1.5
"""Gaze is resting once its spread over this long is within this angle."""
SAME_PLACE_DEG = 2.0
SMALL_DEG = 4.0
"""In the whole scene, anything shorter than this is only a few pixels of the network's mask."""
MOST_KNOWN = 8
"""How many earlier outlines are looked for again with each answer."""


@dataclass
class Verdict:
    """The newest answer about a look."""

    time: float
    place: Floats
    degree_px: float
    on_close_up: bool
    confidence: float = 0.0
    track_id: int | None = None
    is_small: bool = False

    @property
    def is_unclear(self) -> bool:
        return self.track_id is None and self.confidence >= SOMETHING


@dataclass
class _View:
    """A picture that is, or is being, encoded."""

    shot: Shot
    encoding: Callable[[], Encoding]
    from_shown: Floats
    """From its pixels to those of the whole image at that time."""


class Outliner:
    """Works in the pixels of the images that it is given."""

    def __init__(self, segmenter: Segmenter, ids: Iterator[int], realtime: bool) -> None:
        self._segmenter, self._realtime = segmenter, realtime
        self._on_gpu = segmenter.provider == CUDA
        self._worker = background_worker("segmenter", realtime)
        self.tracker = Tracker(SURE, ids)
        self._job: tuple[Future[Found], Verdict, float] | None = None
        self._forget()

    def _forget(self) -> None:
        if self._job:
            self._job[0].cancel()
        self._job = None
        self.verdict: Verdict | None = None
        self._newest_close_up: CloseUp | None = None
        self._views: dict[bool, _View] = {}
        self._shapes: dict[int, Shape] = {}

    def step(self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None) -> list[Track]:
        if (motion := self.tracker.advance(aligned, image)) is None:
            self._forget()
        else:
            for view in self._views.values():
                view.shot.to_present = motion @ view.shot.to_present
            for verdict in filter(None, (self.verdict, self._job and self._job[1])):
                verdict.place = warp_points(verdict.place, motion)
        self._newest_close_up = close_up or self._newest_close_up
        if self._job:
            job, verdict, due_at = self._job
            if job.done() if self._realtime else aligned.info.time >= due_at:
                self._job = None
                self._take(job.result(), verdict)
        tracks = self.tracker.follow_if_due(image)
        if not self._job:
            self._ask_if_due(image, aligned, close_up, tracks)
        return tracks

    def outline_of(self, sighting: Sighting) -> Outline:
        corner, size = np.array(sighting.box[:2]), np.subtract(sighting.box[2:], sighting.box[:2])
        return tuple(corner + piece * size for piece in self._shapes[sighting.id].outline)

    def _ask_if_due(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None, tracks: list[Track]
    ) -> None:
        now, to_scene = aligned.info.time, self.tracker.to_scene
        degree_px = aligned.info.pixels(1) / to_scene[0]
        recent = aligned.gaze.between(now - REST_S, now).tracked().xy.clip(-1e6, 1e6) / to_scene[:2]
        if not len(recent) or spread_of(recent) > REST_DEG * degree_px:
            return
        gaze = np.median(recent, axis=0)
        if not ((gaze >= 0) & (gaze < image.shape[1::-1])).all():
            return
        around = np.concatenate([gaze - 3 * degree_px, gaze + 3 * degree_px])
        thumbnail = cache(lambda: thumbnail_of(image)[0])

        def is_current(view: _View | None, longest_s: float) -> bool:
            if view is None or self._on_gpu or now - view.shot.time >= longest_s:
                return False
            return not view.shot.changes(thumbnail()).inside(around)

        last = self.verdict
        if last is None or math.dist(gaze, last.place) > SAME_PLACE_DEG * degree_px:
            closer, longest_s = False, STILL_S
        elif (last.is_unclear or last.is_small) and not last.on_close_up and close_up:
            closer, longest_s = True, 0.0
        else:
            # The same look as before. It is checked again as often as the detector's objects are.
            closer = last.on_close_up and last.track_id is not None
            longest_s = STILL_S if last.track_id is None else GAZED_S
            if any(track.in_doubt for track in tracks if track.id == last.track_id):
                longest_s = 0.0
            must_wait = (closer and not close_up) or now - last.time < KNOWN_CHANGE_S
            if must_wait or is_current(self._views.get(last.on_close_up), longest_s):
                return
            longest_s = 0.0

        reused = is_current(self._views.get(closer), longest_s)
        if not reused:
            self._views[closer] = self._new_view(now, image, close_up if closer else None)
        self._submit(image, Verdict(now, gaze, degree_px, closer), tracks, reused)

    def _new_view(self, now: float, image: Pixels, close_up: CloseUp | None) -> _View:
        shown, region, from_shown = image, None, np.eye(3)
        if close_up:
            (shown, from_shown), region = (
                self._placed(close_up),
                close_up.box / self.tracker.to_scene,
            )
        encoding = cache(lambda: Encoding(self._segmenter, shown))
        return _View(Shot(now, image, region), encoding, from_shown)

    def _placed(self, close_up: CloseUp) -> Picture:
        start, end = (close_up.box / self.tracker.to_scene).reshape(2, 2)
        to_whole = np.diag([*(end - start) / close_up.image.shape[1::-1], 1.0])
        to_whole[:2, 2] = start
        return close_up.image, to_whole

    def _submit(self, image: Pixels, verdict: Verdict, tracks: list[Track], reused: bool) -> None:
        view = self._views[verdict.on_close_up]
        self.tracker.mark_keyframe(verdict.time, image, view.shot.region)
        # The gaze is asked about anyway, and an old encoding cannot vouch for what has changed.
        last_id = self.verdict.track_id if self.verdict else None
        others = [track for track in tracks if not (reused and track.in_doubt)]
        others.sort(key=lambda track: (track.id != last_id, -track.seen_at))
        middles = [
            track.box[:2] + self._shapes[track.id].middle * (track.box[2:] - track.box[:2])
            for track in others[:MOST_KNOWN]
        ]
        to_present = view.shot.to_present @ view.from_shown
        pictures = [(image, np.eye(3))]
        if self._newest_close_up:
            pictures.append(self._placed(self._newest_close_up))
        job = self._worker.submit(
            search, view.encoding, to_present, verdict.place, verdict.degree_px, middles, pictures
        )
        delay_s = 0.0 if self._on_gpu else PROMPTING_S + ENCODING_S * (not reused)
        self._job = job, verdict, verdict.time + delay_s - 0.005

    def _take(self, found: Found, verdict: Verdict) -> None:
        labels = [UNNAMED] * len(found.boxes)
        detections = Detections(stacked(found.boxes), np.array(found.scores), labels)
        row_of = self.tracker.merge(detections, are_distinct=True)
        self._shapes |= {track_id: found.shapes[row] for track_id, row in row_of.items()}
        self._shapes = {key: self._shapes[key] for key in self.tracker.known_ids()}
        verdict.confidence = found.confidence
        if found.at_gaze:
            verdict.track_id = next((key for key, row in row_of.items() if row == 0), None)
            verdict.is_small = bool(
                np.ptp(found.boxes[0].reshape(2, 2), axis=0).max() < SMALL_DEG * verdict.degree_px
            )
        self.verdict = verdict
