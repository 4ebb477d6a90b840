"""Finds the objects in every frame, with a detector that takes several frames to answer."""

import contextlib
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.networks.inference import CUDA
from girsdf_ros.core.records import AlignedGaze, CloseUp, Floats, Pixels
from girsdf_ros.intention.labels import check_targets, rival_filter
from girsdf_ros.intention.objects.detectors import open_detector
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.schedule import DetectorSchedule
from girsdf_ros.intention.objects.track import Track, View
from girsdf_ros.intention.objects.tracker import Tracker
from girsdf_ros.intention.scorers.scorer import Sighting

OFFLINE_DELAY_S = 0.1
"""Offline, a result is used this long after its frame, about as it would be live on a CPU."""
LONGEST_UNSEEN_S = 3.0
"""An object that the detector has not seen for this long cannot be committed to."""
CALM_S = 0.1
"""While the scene is still, optical flow corrects the boxes only this often."""
SLACK_S = 0.005
"""Added to elapsed times, so that rounding does not decide on a frame that is exactly due."""
NICENESS = 5


class ObjectFinder:
    def __init__(self, settings: GazeYoloSettings, realtime: bool) -> None:
        self._settings = settings
        self._realtime = realtime
        self._competes = rival_filter(settings.targets)
        self.detector = open_detector(settings.detector, settings.device)
        check_targets(settings.targets, self.detector.labels, "the detector")
        self._worker = ThreadPoolExecutor(1, "detector", _lower_priority if realtime else None)
        self._tracker = Tracker(settings.min_score)
        self._on_gpu = self.detector.provider == CUDA
        self._period_s = 0.0 if self._on_gpu else settings.detect_period_s
        self._job: Future[Detections] | None = None
        self._followed_at: float
        self._forget()

    def step(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None = None
    ) -> list[Sighting]:
        now, tracker = aligned.info.time, self._tracker
        if (motion := tracker.advance(aligned, image)) is None:
            self._forget()
        else:
            self._schedule.move_with_head(motion)

        waited = now - self._keyframe_time + SLACK_S
        delay = min(OFFLINE_DELAY_S, self._period_s)
        if self._job and (self._job.done() if self._realtime else waited >= delay):
            found, self._job = self._job.result(), None
            tracker.merge(found)
            self._schedule.note_result(found.boxes[found.scores < self._settings.min_score])
        tracks = tracker.in_view()
        is_due = not tracker.calm or now - self._followed_at + SLACK_S >= CALM_S
        if corrects := is_due or tracker.sees_change(image, tracks):
            tracks, self._followed_at = tracker.follow(image), now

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
        if self._followed_at != now:
            # Check for changes first, or an object swapped just now would pass for the old one.
            self._tracker.follow(image)
        self._keyframe_time = self._followed_at = now
        self._schedule.note_run(now, image, region)
        self._tracker.mark_keyframe(now, image, region)
        self._job = self._worker.submit(self._detect, shown, region)

    def _forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._job, self._schedule = None, DetectorSchedule()
        self._keyframe_time = self._followed_at = -np.inf

    def _detect(self, image: Pixels, region: Floats | None) -> Detections:
        found = self.detector(image, self._tracker.keeping_score)
        rows = [row for row, label in enumerate(found.labels) if self._competes(label)]
        found = found[rows].distinct()
        if region is None:
            return found
        scale = np.tile((region[2:] - region[:2]) / image.shape[1::-1], 2)
        return replace(found, boxes=found.boxes * scale + np.tile(region[:2], 2))


def _lower_priority() -> None:
    # On Linux a thread has a priority of its own.
    with contextlib.suppress(OSError):
        own = os.getpriority(os.PRIO_PROCESS, threading.get_native_id())
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), own + NICENESS)
