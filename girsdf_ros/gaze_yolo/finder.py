"""Finds the objects in every frame, with a detector that takes several frames to answer."""

import contextlib
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from girsdf_ros.common.geometry import clip_boxes
from girsdf_ros.common.optical_flow import grey
from girsdf_ros.common.records import (
    CLOSE_UP_PERIOD_S,
    AlignedGaze,
    CloseUp,
    Floats,
    FrameInfo,
    Pixels,
)
from girsdf_ros.common.settings import GazeYoloSettings
from girsdf_ros.gaze_yolo.detectors import open_detector
from girsdf_ros.gaze_yolo.detectors.detector import Detections
from girsdf_ros.gaze_yolo.labels import check_targets, rival_filter
from girsdf_ros.gaze_yolo.scorers.scorer import Sighting
from girsdf_ros.gaze_yolo.tracker import Tracker

OFFLINE_DELAY_S = 0.3
"""Offline, a result is used this long after its frame, about as it would be live on a CPU."""
LONGEST_UNSEEN_S = 3.0
"""Should the detector fall this far behind, its last sighting no longer vouches for an object."""
NICENESS = 5


class ObjectFinder:
    def __init__(self, settings: GazeYoloSettings, realtime: bool) -> None:
        self._settings = settings
        self._realtime = realtime
        self._competes = rival_filter(settings.targets)
        self.detector = open_detector(settings.detector, settings.device)
        check_targets(settings.targets, self.detector.labels, "the detector")
        self._worker = ThreadPoolExecutor(1, "detector", _yield_to_the_graph if realtime else None)
        self._tracker = Tracker(settings.min_score)
        self._job: Future[Detections] | None = None
        self._keyframe_time = -np.inf
        self._close_up_is_next = False
        self._previous: FrameInfo | None = None

    def step(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None = None
    ) -> list[Sighting]:
        info, grey_image = aligned.info, grey(image)
        scale = np.array([info.width / image.shape[1], info.height / image.shape[0], 1.0])
        if self._previous and info.follows(self._previous):
            motion = aligned.motion.since(self._previous.time)
            self._tracker.move_with_head(motion * scale / scale[:, None])
        else:
            self._forget()
        self._previous = info

        # The slack keeps a frame that falls on the period from depending on rounding.
        waited = info.time - self._keyframe_time + 0.005
        delay = min(OFFLINE_DELAY_S, self._settings.detect_period_s)
        if self._job and (self._job.done() if self._realtime else waited >= delay):
            self._tracker.merge(self._job.result())
            self._job = None
        tracks = self._tracker.follow(grey_image)
        to_scene = np.tile(scale[:2], 2)
        if not self._job and (overdue := waited - self._settings.detect_period_s) >= 0:
            # The close-up and the whole scene take turns; not every frame comes with a close-up.
            one_is_coming = overdue < CLOSE_UP_PERIOD_S and len(aligned.fresh())
            if self._close_up_is_next and close_up:
                self._start(info.time, grey_image, close_up.image, close_up.box / to_scene)
            elif not (self._close_up_is_next and one_is_coming):
                self._start(info.time, grey_image, image, None)

        return [
            Sighting(
                track.id,
                track.label,
                tuple(clip_boxes(track.box * to_scene, info.width, info.height).tolist()),
                remembered=track.misses > 0
                or track.changed
                or info.time - track.seen_at > LONGEST_UNSEEN_S,
                score=track.score,
            )
            for track in tracks
        ]

    def _start(self, time: float, keyframe: Pixels, image: Pixels, region: Floats | None) -> None:
        self._keyframe_time, self._close_up_is_next = time, region is None
        self._tracker.mark_keyframe(time, keyframe, region)
        self._job = self._worker.submit(self._detect, image, region)

    def _forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._job, self._keyframe_time, self._close_up_is_next = None, -np.inf, False
        self._tracker.reset()

    def _detect(self, image: Pixels, region: Floats | None) -> Detections:
        # Half the score that makes an object keeps it, so a doubtful one does not flicker.
        found = self.detector(image, self._settings.min_score / 2)
        rows = [row for row, label in enumerate(found.labels) if self._competes(label)]
        found = found[rows].distinct()
        if region is None:
            return found
        scale = np.tile((region[2:] - region[:2]) / image.shape[1::-1], 2)
        return replace(found, boxes=found.boxes * scale + np.tile(region[:2], 2))


def _yield_to_the_graph() -> None:
    # On Linux a thread has a priority of its own.
    with contextlib.suppress(OSError):
        own = os.getpriority(os.PRIO_PROCESS, threading.get_native_id())
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), own + NICENESS)
