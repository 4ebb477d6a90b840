"""gaze_yolo: the objects in each frame, with viewing and grasp scores.

Subscribes  paired_scene (Scene) and gaze_map (GazeMap), matched by stamp, once the model is loaded
Publishes   objects (ScoredObjects), one for each pair, even when there are no objects
            other_objects (ScoredObjects), people and what else cannot be a target, while it has a
            subscriber and the search for people keeps up
"""

from collections import deque

from girsdf import msg

from girsdf_ros.arm.people_watch import PeopleWatch
from girsdf_ros.core import topics
from girsdf_ros.intention.scoring import PretrainedModel, open_model
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode

SCENES_KEPT = 10
"""A gaze map comes a few milliseconds after its scene; under load, a few frames after."""


class GazeYoloNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("gaze_yolo")
        self._output = self.create_publisher(msg.ScoredObjects, topics.OBJECTS, 5)
        self._others = self.create_publisher(msg.ScoredObjects, topics.OTHER_OBJECTS, 5)
        settings = self.settings.gaze_yolo
        self._stage = open_model(settings, realtime=True)
        self._people = PeopleWatch(settings, realtime=True)
        self._announced = False
        if settings.preload or not isinstance(self._stage, PretrainedModel):
            self._announce()
        self._scenes: deque[msg.Scene] = deque(maxlen=SCENES_KEPT)
        self._map: msg.GazeMap | None = None
        self._unmatched = 0
        self.listen(msg.Scene, topics.SCENE, self._take_scene, depth=SCENES_KEPT)
        self.listen(msg.GazeMap, topics.GAZE_MAP, self._take_map)

    def _announce(self) -> None:
        """Logs where the network runs. Asking for that loads the detector, if it is not loaded."""
        settings, self._announced = self.settings.gaze_yolo, True
        if isinstance(self._stage, PretrainedModel):
            network, provider = settings.detector, self._stage.finder.detector.provider
        else:
            network, provider = settings.model, self._stage.network.provider
        self.measure("provider", provider)
        self.get_logger().info(f"{network} runs on {provider}.")

    def _take_scene(self, scene: msg.Scene) -> None:
        self._scenes.append(scene)
        self._score()

    def _take_map(self, gaze_map: msg.GazeMap) -> None:
        self._map = gaze_map
        self._unmatched += 1
        self._score()
        if self._unmatched == 3 * SCENES_KEPT and self._scenes:
            skew = messages.time_of(self._scenes[-1].header) - messages.time_of(gaze_map.header)
            self.get_logger().warning(
                f"No stamp on {self.resolve_topic_name(topics.GAZE_MAP)} matches one on "
                f"{self.resolve_topic_name(topics.SCENE)}; the maps are {skew:.3f} s behind."
            )

    def _score(self) -> None:
        if self._map is None:
            return
        stamp = self._map.header.stamp
        message = next((s for s in reversed(self._scenes) if s.header.stamp == stamp), None)
        if message is not None:
            if message.image.width and not self._announced:
                self._announce()
            scene, gaze_map = messages.scene_from(message), messages.gaze_map_from(self._map)
            scored = self._stage.step(scene, gaze_map)
            self._map, self._unmatched = None, 0
            if self._others.get_subscription_count() and (
                others := self._people.other_objects(scene.image, gaze_map.aligned, scored)
            ):
                self._others.publish(messages.scored_objects_message(others))
            self._output.publish(messages.scored_objects_message(scored))
