"""Finds the objects in every frame, with networks that take several frames to answer."""

from concurrent.futures import Future
from dataclasses import replace
from itertools import count

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.networks.inference import CUDA
from girsdf_ros.core.processes.parallel import background_worker
from girsdf_ros.core.records import AlignedGaze, CloseUp, Floats, Pixels
from girsdf_ros.intention.labels import UNNAMED, check_targets, rival_filter
from girsdf_ros.intention.objects.detectors import open_detector
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.schedule import DetectorSchedule
from girsdf_ros.intention.objects.track import Track, View
from girsdf_ros.intention.objects.tracker import Tracker
from girsdf_ros.intention.outlines.merging import Merger
from girsdf_ros.intention.outlines.outliner import Outliner
from girsdf_ros.intention.outlines.segmenter import open_segmenter
from girsdf_ros.intention.scorers.scorer import Sighting

OFFLINE_DELAY_S = 0.1
"""Offline, a result is used this long after its frame, about as it would be live on a CPU."""
LONGEST_UNSEEN_S = 3.0
"""An object that the detector has not seen for this long cannot be committed to."""
SLACK_S = 0.005
"""Added to elapsed times, so that rounding does not decide on a frame that is exactly due."""
UNCLEAR = "unclear outline"


class ObjectFinder:
    def __init__(self, settings: GazeYoloSettings, realtime: bool) -> None:
        self._settings = settings
        self._realtime = realtime
        self._competes = rival_filter(settings.targets)
        self.detector = open_detector(settings.detector, settings.device)
        outlines = settings.segmenter == "sam"
        labels = (*self.detector.labels, UNNAMED) if outlines else self.detector.labels
        check_targets(settings.targets, labels, "the detector")
        self._worker = background_worker("detector", realtime)
        self._tracker = Tracker(settings.min_score, ids := count())
        self._outliner = None
        if outlines:
            self._outliner = Outliner(open_segmenter(settings.device), ids, realtime)
        self._merger = Merger()
        self.doubt = ""
        """Why the newest look has no object, if the segmenter found something unclear there."""
        self._on_gpu = self.detector.provider == CUDA
        self._period_s = 0.0 if self._on_gpu else settings.detect_period_s
        self._job: Future[tuple[Detections, Detections | None]] | None = None
        self._backdrops: Detections
        self._forget()

    def step(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None = None
    ) -> list[Sighting]:
        detected = self._detected(image, aligned, close_up)
        if not (outliner := self._outliner):
            return detected
        tracks = outliner.step(image, aligned, close_up)
        outlined = outliner.tracker.sightings(tracks, LONGEST_UNSEEN_S)
        outlined = [replace(item, outline=outliner.outline_of(item)) for item in outlined]
        to_scene, verdict = self._tracker.to_scene, outliner.verdict
        backdrops = replace(self._backdrops, boxes=self._backdrops.boxes * to_scene)
        look, looked_at = None, None
        if verdict and (verdict.is_unclear or verdict.track_id is not None):
            look, looked_at = verdict.place * to_scene[:2], verdict.track_id
        self.doubt = UNCLEAR if verdict and verdict.is_unclear else ""
        merged = self._merger.merge(detected, outlined, backdrops, look, looked_at)
        self._merger.keep_only({*self._tracker.known_ids(), *outliner.tracker.known_ids()})
        return merged

    def _detected(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None
    ) -> list[Sighting]:
        now, tracker = aligned.info.time, self._tracker
        if (motion := tracker.advance(aligned, image)) is None:
            self._forget()
        else:
            self._schedule.move_with_head(motion)
            self._backdrops = replace(
                self._backdrops, boxes=warp_boxes(self._backdrops.boxes, motion)
            )

        waited = now - self._keyframe_time + SLACK_S
        delay = min(OFFLINE_DELAY_S, self._period_s)
        if self._job and (self._job.done() if self._realtime else waited >= delay):
            (found, backdrops), self._job = self._job.result(), None
            tracker.merge(found)
            self._schedule.note_result(found.boxes[found.scores < self._settings.min_score])
            self._backdrops = self._backdrops if backdrops is None else backdrops
        tracks = tracker.follow_if_due(image)
        corrects = tracker.followed_at == now

        if close_up:
            self._schedule.note_close_up(now)
        if not self._job and waited >= self._period_s and (corrects or close_up or self._on_gpu):
            self._start_run_if_due(image, aligned, close_up, tracks)
        return tracker.sightings(tracks, LONGEST_UNSEEN_S)

    def _start_run_if_due(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None, tracks: list[Track]
    ) -> None:
        now, to_scene = aligned.info.time, self._tracker.to_scene
        region = close_up.box / to_scene if close_up else None
        if self._on_gpu:
            view: View | None = View.CLOSE_UP if close_up else View.WHOLE
        else:
            fresh = aligned.fresh()
            gaze = fresh.xy[-1].clip(-1e6, 1e6) / to_scene[:2] if len(fresh) else None
            error_px = aligned.info.pixels(self._settings.gaze_error_deg) / to_scene[0]
            view = self._schedule.choose(now, image, tracks, gaze, error_px, region)
        if view is None:
            return
        shown, region = (
            (close_up.image, region) if close_up and view is View.CLOSE_UP else (image, None)
        )
        self._keyframe_time = now
        self._schedule.note_run(now, image, region)
        self._tracker.mark_keyframe(now, image, region)
        self._job = self._worker.submit(self._detect, shown, region)

    def _forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._job, self._schedule = None, DetectorSchedule()
        self._keyframe_time = -np.inf
        self._backdrops = Detections(np.empty((0, 4)), np.empty(0), [])

    def _detect(self, image: Pixels, region: Floats | None) -> tuple[Detections, Detections | None]:
        """What competes for gaze; and, if this is the whole scene, the people and furniture."""
        everything = self.detector(image, self._tracker.keeping_score)
        competes = np.array([self._competes(label) for label in everything.labels], bool)
        found = everything[np.flatnonzero(competes).tolist()].distinct()
        if region is None:
            is_sure = everything.scores >= self._settings.min_score
            return found, everything[np.flatnonzero(~competes & is_sure).tolist()]
        scale = np.tile((region[2:] - region[:2]) / image.shape[1::-1], 2)
        return replace(found, boxes=found.boxes * scale + np.tile(region[:2], 2)), None
