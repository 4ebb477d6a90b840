"""Finds hands and people for an arm to keep clear of, whichever model finds the targets.

The detector for targets looks mostly near the gaze point, and pauses for seconds. A hand can enter
anywhere, so this one searches the whole picture as soon as any of it changes.
"""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from girsdf_ros.arm import limits
from girsdf_ros.arm.records import PERSON
from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.records import AlignedGaze, Floats, Pixels, SceneObject, ScoredObjects
from girsdf_ros.intention.labels import is_person
from girsdf_ros.intention.objects.detectors import DEFAULT_DETECTOR, open_detector
from girsdf_ros.intention.objects.shots import Shot, thumbnail_of

VALID_S = limits.PEOPLE_UNSEEN_S - limits.OBSTACLES_LOST_S
"""How long a search stays valid. This plus the manipulator's timeout is PEOPLE_UNSEEN_S."""


@dataclass(frozen=True)
class _Search:
    shot: Shot
    boxes: Future[Floats]


class PeopleWatch:
    """With `realtime` it never waits for the detector. Without, it waits, and is deterministic."""

    def __init__(self, settings: GazeYoloSettings, realtime: bool) -> None:
        self._settings, self._realtime = settings, realtime
        # Unlike the targets' detector, this thread keeps full priority, since safety needs it.
        self._worker = ThreadPoolExecutor(1, "people")
        self._previous: AlignedGaze | None = None
        self._running: _Search | None = None
        self._finished: _Search | None = None
        self._valid_at = -math.inf
        """The time of the last frame that is known to look like the one last searched."""

    def other_objects(
        self, image: Pixels | None, aligned: AlignedGaze, scored: ScoredObjects
    ) -> ScoredObjects | None:
        """All that an arm must keep clear of, beside the targets. None if that is not known."""
        people = () if image is None else self._people(image, aligned)
        return None if people is None else replace(scored, objects=scored.others + people)

    def _people(self, image: Pixels, aligned: AlignedGaze) -> tuple[SceneObject, ...] | None:
        info = aligned.info
        scale = np.array([info.width / image.shape[1], info.height / image.shape[0], 1])
        if self._previous and info.follows(self._previous.info):
            turn = aligned.motion.since(self._previous.info.time) * scale / scale[:, None]
            for search in filter(None, (self._running, self._finished)):
                search.shot.to_present = turn @ search.shot.to_present
        else:
            if self._running:
                self._running.boxes.cancel()
            self._running = self._finished = None
        self._previous = aligned

        if self._running and (self._running.boxes.done() or not self._realtime):
            self._finished, self._running = self._running, None
            self._finished.boxes.result()  # This raises if the detector failed to load.
            self._valid_at = self._finished.shot.time
        if not self._running and self._is_due(image, info.time):
            found = self._worker.submit(self._search, image)
            self._running = _Search(Shot(info.time, image, None), found)
        if not self._finished or info.time - self._valid_at > VALID_S:
            return None
        boxes = warp_boxes(self._finished.boxes.result(), self._finished.shot.to_present)
        boxes = (boxes * np.tile(scale[:2], 2)).clip(0, (info.width, info.height) * 2)
        shown = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)].tolist()
        return tuple(SceneObject(-n, PERSON, tuple(box)) for n, box in enumerate(shown, 1))

    def _is_due(self, image: Pixels, now: float) -> bool:
        if not self._finished:
            return True
        shot = self._finished.shot
        if now - shot.time < limits.SEARCH_CHANGING_S:
            return False
        if shot.changes(thumbnail_of(image)[0]).anywhere():
            return True
        self._valid_at = now
        return now - shot.time >= limits.SEARCH_STILL_S

    def _search(self, image: Pixels) -> Floats:
        """Runs in the worker thread, so loading the detector delays no frame."""
        detector = open_detector(self._settings.detector, self._settings.device)
        if not any(map(is_person, detector.labels)):
            detector = open_detector(DEFAULT_DETECTOR, self._settings.device)
        found = detector(image, limits.PERSON_SCORE)
        people = found[[row for row, label in enumerate(found.labels) if is_person(label)]]
        return people.boxes.reshape(-1, 4)
