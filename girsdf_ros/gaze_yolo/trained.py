"""Runs a trained Gaze-YOLO on every frame, and gives its objects ids."""

import math

from girsdf_ros.common.errors import UserError
from girsdf_ros.common.geometry import iou
from girsdf_ros.common.records import GazeMap, Pixels, Scene, SceneObject, ScoredObjects
from girsdf_ros.common.settings import GazeYoloSettings
from girsdf_ros.gaze_yolo.labels import check_targets, rival_filter, target_filter
from girsdf_ros.gaze_yolo.network import GazeYoloNetwork
from girsdf_ros.gaze_yolo.scorers.dwell import held_objects
from girsdf_ros.gaze_yolo.scorers.scorer import Sighting
from girsdf_ros.gaze_yolo.tracker import Tracker


class TrainedModel:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self.network = GazeYoloNetwork(settings.model, settings.device)
        check_targets(settings.targets, self.network.card.classes, settings.model)
        self._is_target = target_filter(settings.targets)
        self._competes = rival_filter(settings.targets)
        self._tracker = Tracker(settings.min_score)
        self._scores: dict[int, tuple[float, float]] = {}

    def step(self, scene: Scene, gaze_map: GazeMap) -> ScoredObjects:
        info, image = scene.info, self._checked_image(scene, gaze_map)
        self._tracker.advance(gaze_map.aligned, image)

        # Half the score that makes an object keeps it, so a doubtful one does not flicker.
        found = self.network(image, gaze_map.image, self._settings.min_score / 2)
        rows = [row for row, label in enumerate(found.detections.labels) if self._competes(label)]
        targets = found.detections[rows]
        self._tracker.mark_keyframe(info.time, image)
        self._tracker.merge(targets)

        sightings, scores = [], {}
        tracks = self._tracker.in_view()
        for track, box in zip(tracks, self._tracker.scene_boxes(tracks), strict=True):
            if track.misses:
                scores[track.id] = self._scores.get(track.id, (0.0, 0.0))
            else:
                row = rows[iou(track.keyframe_box[None], targets.boxes).argmax()]
                scores[track.id] = float(found.view[row]), float(found.grasp[row])
            sightings.append(Sighting(track.id, track.label, box, track.misses > 0))
        self._scores = scores
        # `held` is never learnt: whatever a network believes, only fresh gaze can lead to a commit.
        held = held_objects(sightings, gaze_map.aligned, self._settings.gaze_error_deg).tolist()
        objects = tuple(
            SceneObject(item.id, item.label, item.box, *scores[item.id], on and not item.remembered)
            for item, on in zip(sightings, held, strict=True)
        )
        return ScoredObjects.of(objects, self._is_target, gaze_map.aligned)

    def _checked_image(self, scene: Scene, gaze_map: GazeMap) -> Pixels:
        """Nodes that were started one by one may not have the model's settings."""
        model = self._settings.model
        if scene.image is None:
            raise UserError(f"{model} needs video, and this source has none; leave out --model.")
        arriving = {
            "eye_tracker.image_size": max(scene.image.shape),
            "gaze_alignment.window_s": gaze_map.aligned.window_s,
            "gaze_map.sigma_deg": gaze_map.sigma_deg,
            "gaze_map.size": max(gaze_map.image.shape),
        }
        for name, needed in self.network.card.parameters().items():
            if not math.isclose(arriving[name], needed, rel_tol=1e-6):
                raise UserError(
                    f"{model} was trained with {name} {needed:g}, but its input is made with "
                    f"{arriving[name]:g}; set that parameter, or start the graph as a whole."
                )
        return scene.image
