"""Runs a trained Gaze-YOLO, and gives its objects ids.

The gaze map spans many frames, so most results repeat the one before. After such a result the
network skips two frames, while the tracker moves the boxes. It runs at once if gaze reaches or
leaves an object.
"""

import math

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.networks.inference import CUDA
from girsdf_ros.core.records import AlignedGaze, GazeMap, Pixels, Scene, SceneObject, ScoredObjects
from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
from girsdf_ros.intention.labels import check_targets, rival_filter
from girsdf_ros.intention.objects.tracker import Tracker
from girsdf_ros.intention.reading.veto import Veto
from girsdf_ros.intention.scorers.dwell import held_objects
from girsdf_ros.intention.scorers.scorer import Sighting

REST_S = 0.095
"""Two frames are left out at 30 Hz, whichever way their times are rounded."""
SETTLED = 0.05
"""A result repeats the one before if no object's scores have moved by this much."""
UNSEEN = (0.0, 0.0)


class TrainedModel:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._settings = settings
        self.network = GazeYoloNetwork(settings.model, settings.device)
        check_targets(settings.targets, self.network.card.classes, settings.model)
        self._competes = rival_filter(settings.targets)
        self._tracker = Tracker(settings.min_score)
        self._veto = Veto(settings)
        self._scores: dict[int, tuple[float, float]] = {}
        self._held: list[int] = []
        self._rest_s = 0.0 if self.network.provider == CUDA else REST_S
        self._rests_until = -math.inf

    def step(self, scene: Scene, gaze_map: GazeMap) -> ScoredObjects:
        aligned, image = gaze_map.aligned, self._checked_image(scene, gaze_map)
        if self._tracker.advance(aligned, image) is None:
            self._rests_until = -math.inf
        # Only the tracker notices that an object is moving, or has gone in a skipped frame.
        self._tracker.follow(image)
        objects = self._objects(aligned) if scene.info.time < self._rests_until else None
        if objects is None or _held_ids(objects) != self._held:
            self._run_network(scene.info.time, image, gaze_map.image)
            objects = self._objects(aligned)
            self._held = _held_ids(objects)
        return self._veto(objects, self._sightings(), aligned)

    def _run_network(self, now: float, image: Pixels, gaze_map: Pixels) -> None:
        found = self.network(image, gaze_map, self._tracker.keeping_score)
        rows = [row for row, label in enumerate(found.detections.labels) if self._competes(label)]
        self._tracker.mark_keyframe(now, image)
        row_of = self._tracker.merge(found.detections[rows])

        tracks, before = self._tracker.in_view(), self._scores
        results = list(zip(found.view[rows].tolist(), found.grasp[rows].tolist(), strict=True))
        self._scores = {
            track.id: results[row_of[track.id]]
            if track.id in row_of
            else before.get(track.id, UNSEEN)
            for track in tracks
        }
        # Objects far from the gaze score about 0, so their coming and going changes nothing here.
        settled = all(
            math.dist(before.get(key, UNSEEN), self._scores.get(key, UNSEEN)) < SETTLED
            for key in before | self._scores
        ) and not any(t.in_doubt and self._scores[t.id][0] >= SETTLED for t in tracks)
        self._rests_until = now + self._rest_s if settled else -math.inf

    def _sightings(self) -> list[Sighting]:
        return self._tracker.sightings([t for t in self._tracker.in_view() if t.id in self._scores])

    def _objects(self, aligned: AlignedGaze) -> tuple[SceneObject, ...]:
        sightings = self._sightings()
        # `held` comes from the gaze and not the network, so no commit can happen without gaze.
        held = held_objects(sightings, aligned, self._settings.gaze_error_deg).tolist()
        return tuple(
            SceneObject(o.id, o.label, o.box, *self._scores[o.id], on and not o.remembered)
            for o, on in zip(sightings, held, strict=True)
        )

    def _checked_image(self, scene: Scene, gaze_map: GazeMap) -> Pixels:
        """Refuses input made with other settings than the model's, as by nodes started by hand."""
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


def _held_ids(objects: tuple[SceneObject, ...]) -> list[int]:
    return [item.id for item in objects if item.held]
