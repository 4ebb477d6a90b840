"""What a frame of a trial contributes to the measures, besides its intention."""

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.pipeline import Step
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scorers.baseline import last_look
from girsdf_ros.intention.scorers.gazeemd import distances
from girsdf_ros.lab.dataset.detection import Picture
from girsdf_ros.lab.dataset.trace import labelled_id

LOWEST_SCORE = 0.05
"""Average precision needs low-scoring boxes too."""


def labelled_ids(seen: Step, labelled: tuple[SceneObject, ...]) -> dict[int, int]:
    """Maps the tracker's ids to those in objects.csv. Without video they are the same."""
    if seen.scene.image is None:
        return {item.id: item.id for item in seen.scored.objects}
    return {item.id: labelled_id(item.box, labelled) for item in seen.scored.objects}


def roc_scores(seen: Step, settings: GazeYoloSettings) -> list[float]:
    """Each object's viewing score, or what GazeEMD thresholds: its distance in degrees, negated."""
    objects, aligned = seen.scored.objects, seen.gaze_map.aligned
    if settings.model != "gazeemd":
        return [item.view for item in objects]
    xy = last_look(aligned, settings.look_s).xy
    if not objects or not len(xy):
        return [-np.inf] * len(objects)
    distance = distances(np.array([item.box for item in objects]), xy)
    return list((-distance / aligned.info.pixels(1)).tolist())


def network_of(settings: GazeYoloSettings) -> str:
    """The name of the network that finds the boxes."""
    return settings.detector if settings.model in SCORERS else settings.model


def picture(
    seen: Step, settings: GazeYoloSettings, labelled: tuple[SceneObject, ...]
) -> Picture | None:
    """The network's own boxes, before the tracker, which keeps no scores."""
    if (image := seen.scene.image) is None:
        return None
    from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
    from girsdf_ros.intention.objects.detectors import open_detector
    from girsdf_ros.intention.objects.detectors.detector import Detections

    if settings.model in SCORERS:
        found = open_detector(settings.detector, settings.device)(image, LOWEST_SCORE).distinct()
    else:
        network = GazeYoloNetwork(settings.model, settings.device)
        found = network(image, seen.gaze_map.image, LOWEST_SCORE).detections
    info = seen.scene.info
    to_scene = np.tile([info.width / image.shape[1], info.height / image.shape[0]], 2)
    return Detections(found.boxes * to_scene, found.scores, found.labels), labelled
