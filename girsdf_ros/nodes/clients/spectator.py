"""Watches a running graph: reports each change of intention, and keeps the results for drawing."""

from collections.abc import Callable

from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.core.records import Intention, Pixels, ScoredObjects
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.view.overlay import describe

DEPTH = 30


class Spectator(BaseNode):
    """Keeps every frame's result, so it suits short recordings only."""

    def __init__(self, namespace: str, tell: Callable[[str], None]) -> None:
        super().__init__("spectator", namespace=namespace)
        self._tell = tell
        self._told = ""
        self._maps: list[msg.GazeMap] = []
        self._objects: list[msg.ScoredObjects] = []
        self._intentions: dict[float, Intention] = {}
        self.create_subscription(msg.GazeMap, topics.GAZE_MAP, self._maps.append, DEPTH)
        self.create_subscription(msg.ScoredObjects, topics.OBJECTS, self._objects.append, DEPTH)
        self.create_subscription(msg.Intention, topics.INTENTION, self._take_intention, DEPTH)

    def _take_intention(self, message: msg.Intention) -> None:
        intention = messages.intention_from(message)
        self._intentions[intention.time] = intention
        if self._objects and describe(intention) != self._told:
            self._told = describe(intention)
            elapsed_s = intention.time - messages.time_of(self._objects[0].header)
            self._tell(f"{max(0.0, elapsed_s):5.1f} s  {self._told}")

    def decisions(self) -> dict[float, tuple[Pixels, ScoredObjects, Intention]]:
        """The gaze map, objects and intention of each frame, by the recording's own time."""
        maps = {messages.time_of(m.header): messages.gaze_map_from(m).image for m in self._maps}
        return {
            scored.info.source_time: (maps[time], scored, self._intentions[time])
            for scored in map(messages.scored_objects_from, self._objects)
            if (time := scored.info.time) in maps and time in self._intentions
        }
