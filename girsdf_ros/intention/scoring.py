"""The gaze_yolo node's stage: finds the objects in a frame, and scores each from the gaze.

`--model` chooses between a trained Gaze-YOLO, which does both in one network, and a pretrained
detector followed by one of the scorers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import FrameInfo, GazeMap, Scene, SceneObject, ScoredObjects
from girsdf_ros.intention.labels import rival_filter
from girsdf_ros.intention.reading.veto import Veto
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scorers.scorer import Sighting

if TYPE_CHECKING:
    from girsdf_ros.intention.finder import ObjectFinder
    from girsdf_ros.intention.gaze_yolo.trained import TrainedModel

OpenFinder = Callable[[], "ObjectFinder"]


class Model(Protocol):
    def step(self, scene: Scene, gaze_map: GazeMap) -> ScoredObjects: ...


class PretrainedModel:
    """With `realtime` it never waits for the detector. Without, its results are repeatable."""

    def __init__(
        self, settings: GazeYoloSettings, realtime: bool, open_finder: OpenFinder | None = None
    ) -> None:
        self._settings, self._realtime, self._open_finder = settings, realtime, open_finder
        self._competes = rival_filter(settings.targets)
        self._scorer = SCORERS[settings.model](settings)
        self._veto = Veto(settings)
        self._previous: FrameInfo | None = None

    @cached_property
    def finder(self) -> "ObjectFinder":
        """Loaded on first use: a recording without video needs no network, and no download."""
        from girsdf_ros.intention.finder import ObjectFinder

        if self._open_finder:
            return self._open_finder()
        return ObjectFinder(self._settings, self._realtime)

    def step(self, scene: Scene, gaze_map: GazeMap) -> ScoredObjects:
        if not scene.info.follows(self._previous):
            self._scorer = SCORERS[self._settings.model](self._settings)
        self._previous = scene.info
        if scene.image is None:
            objects = [Sighting(o.id, o.label, o.box) for o in scene.objects]
            return self._scored([item for item in objects if self._competes(item.label)], gaze_map)
        found = self.finder.step(scene.image, gaze_map.aligned, scene.close_up)
        scored = self._scored([item for item in found if not item.overruled], gaze_map)
        overruled = (SceneObject(o.id, o.label, o.box) for o in found if o.overruled)
        return replace(
            scored,
            others=(*scored.others, *overruled),
            outlines={item.id: item.outline for item in found if item.outline},
            doubt="" if any(item.held for item in scored.objects) else self.finder.doubt,
        )

    def _scored(self, objects: list[Sighting], gaze_map: GazeMap) -> ScoredObjects:
        return self._veto(self._scorer(objects, gaze_map), objects, gaze_map.aligned)


def open_model(
    settings: GazeYoloSettings, realtime: bool, open_finder: OpenFinder | None = None
) -> "PretrainedModel | TrainedModel":
    """The model that `--model` names. With `open_finder`, several can share one detector."""
    if settings.model in SCORERS:
        return PretrainedModel(settings, realtime, open_finder)
    from girsdf_ros.intention.gaze_yolo.trained import TrainedModel

    return TrainedModel(settings)
