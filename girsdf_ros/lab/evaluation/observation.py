"""What a frame of a trial contributes to the measures."""

from dataclasses import dataclass, field, replace

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings, Settings
from girsdf_ros.core.records import Intention, SceneObject
from girsdf_ros.intention.pipeline import Step
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scorers.baseline import last_look
from girsdf_ros.intention.scorers.gazeemd import distances, threshold_key
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.detection import Picture
from girsdf_ros.lab.dataset.trace import NO_TARGET, labelled_id

LOWEST_SCORE = 0.05
"""Average precision needs low-scoring boxes too."""


@dataclass
class Notes:
    """What is collected for one settings during one trial."""

    intentions: list[Intention] = field(default_factory=list)
    commits: list[tuple[float, int]] = field(default_factory=list)
    evidence: dict[str, list[tuple[float, bool]]] = field(default_factory=dict)
    picture: Picture | None = None


class Observation:
    """One frame. Each of its figures is worked out once, for all the settings that share it."""

    def __init__(self, labelled: tuple[SceneObject, ...]) -> None:
        self._labelled = labelled
        self._objects: dict[int, tuple[dict[int, int], list[float]]] = {}
        self._pictures: dict[str, Picture | None] = {}

    def note(self, notes: Notes, case: Case, from_s: float, seen: Step, settings: Settings) -> int:
        """Adds this frame to `notes`, and returns the target's id in objects.csv."""
        scorer, trial, intention = settings.gaze_yolo, case.trial, seen.intention
        if id(seen.scored) not in self._objects:
            self._objects[id(seen.scored)] = self._labelled_ids(seen), _roc_scores(seen, scorer)
        ids, scores = self._objects[id(seen.scored)]
        target = ids.get(intention.object_id, NO_TARGET)
        notes.intentions.append(replace(intention, object_id=target))
        if intention.time >= trial.start + from_s:
            for item, score in zip(seen.scored.objects, scores, strict=True):
                is_target = ids[item.id] == trial.object_id
                notes.evidence.setdefault(threshold_key(item.label), []).append((score, is_target))
        if notes.picture is None and intention.time >= (trial.start + trial.end) / 2:
            network = scorer.detector if scorer.model in SCORERS else scorer.model
            if network not in self._pictures:
                self._pictures[network] = self._picture(seen, scorer)
            notes.picture = self._pictures[network]
        return target

    def _labelled_ids(self, seen: Step) -> dict[int, int]:
        """Maps the tracker's ids to those in objects.csv. Without video they are the same."""
        if seen.scene.image is None:
            return {item.id: item.id for item in seen.scored.objects}
        return {item.id: labelled_id(item.box, self._labelled) for item in seen.scored.objects}

    def _picture(self, seen: Step, settings: GazeYoloSettings) -> Picture | None:
        """The network's own boxes, before the tracker, which keeps no scores."""
        if (image := seen.scene.image) is None:
            return None
        from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
        from girsdf_ros.intention.objects.detectors import open_detector

        if settings.model in SCORERS:
            detector = open_detector(settings.detector, settings.device)
            found = detector(image, LOWEST_SCORE).distinct()
        else:
            network = GazeYoloNetwork(settings.model, settings.device)
            found = network(image, seen.gaze_map.image, LOWEST_SCORE).detections
        info = seen.scene.info
        to_scene = np.tile([info.width / image.shape[1], info.height / image.shape[0]], 2)
        return replace(found, boxes=found.boxes * to_scene), self._labelled


def _roc_scores(seen: Step, settings: GazeYoloSettings) -> list[float]:
    """Each object's viewing score, or what GazeEMD thresholds: its distance in degrees, negated."""
    objects, aligned = seen.scored.objects, seen.gaze_map.aligned
    if settings.model != "gazeemd":
        return [item.view for item in objects]
    xy = last_look(aligned, settings.look_s).xy
    if not objects or not len(xy):
        return [-np.inf] * len(objects)
    distance = distances(np.array([item.box for item in objects]), xy)
    return list((-distance / aligned.info.pixels(1)).tolist())
