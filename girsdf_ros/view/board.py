"""The latest that the graph has said. One thread writes it, at little cost; any may read."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import Intention, Pixels, Scene, ScoredObjects
from girsdf_ros.view import overlay

FRAMES_KEPT = 15
"""A frame is shown bare once this many newer ones have come and none has a result."""
TIMELINE_S = 30.0
MOST_OBJECTS_LISTED = 12

Value = TypeVar("Value")


@dataclass(frozen=True)
class Heard:
    """`at` is on `time.monotonic()`: silence is judged by arrival, whatever the sender's clock."""

    at: float
    fields: dict[str, Any]

    def aged(self) -> dict[str, Any]:
        return {**self.fields, "age_s": time.monotonic() - self.at}


@dataclass(frozen=True)
class Moment:
    """One frame and its results. Its images are unpacked only if it is drawn."""

    time: float
    scene: Callable[[], Scene]
    results: tuple[Callable[[], Pixels], ScoredObjects, Intention] | None

    def draw(self, long_side: int) -> Pixels:
        scene = self.scene()
        size = fit_size(scene.info.width, scene.info.height, long_side)
        if scene.image is None:
            image = overlay.backdrop(*size)
        else:
            image = np.asarray(cv2.resize(scene.image, size), np.uint8)
        if self.results:
            gaze_map, scored, intention = self.results
            overlay.draw(image, gaze_map(), scored, intention)
        return image


class Board:
    def __init__(self, name: str, nodes: Sequence[str]) -> None:
        self._name, self._node_names = name, nodes
        self.arm: Heard | None = None
        self.clear()

    def clear(self) -> None:
        """So that the next viewer is shown nothing from before it came."""
        self._scenes: dict[float, Callable[[], Scene]] = {}
        self._maps: dict[float, Callable[[], Pixels]] = {}
        self._objects: dict[float, ScoredObjects] = {}
        self._intentions: dict[float, Intention] = {}
        self._timeline: deque[Heard] = deque(maxlen=round(TIMELINE_S * 120))
        self._nodes: dict[str, Heard] = {}
        self._scene: Heard | None = None
        self._scored: Heard | None = None

    def take_scene(self, stamp: float, unpack: Callable[[], Scene]) -> None:
        self._scenes = _with(self._scenes, stamp, unpack)
        self._scene = Heard(time.monotonic(), {})

    def take_map(self, stamp: float, unpack: Callable[[], Pixels]) -> None:
        self._maps = _with(self._maps, stamp, unpack)

    def take_objects(self, scored: ScoredObjects) -> None:
        self._objects = _with(self._objects, scored.info.time, scored)
        likeliest = sorted(scored.objects, key=lambda item: -item.view)[:MOST_OBJECTS_LISTED]
        listed = [
            {"id": o.id, "label": o.label, "view": _share(o.view), "grasp": _share(o.grasp)}
            for o in sorted(likeliest, key=lambda item: item.id)
        ]
        fields = {"listed": listed, "count": len(scored.objects), "gaze": scored.gaze_fresh}
        self._scored = Heard(time.monotonic(), fields | {"live": scored.info.live})

    def take_intention(self, intention: Intention, delay_s: float) -> None:
        self._intentions = _with(self._intentions, intention.time, intention)
        fields = {
            "id": intention.object_id,
            "label": intention.label,
            "action": "commit" if intention.committed else intention.action.name.lower(),
            "p_target": _share(intention.p_target),
            "p_grasp": _share(intention.p_grasp),
            "progress": _share(intention.commit_progress),
            "commit_id": intention.commit_id,
            "delay_s": round(delay_s, 3),
        }
        self._timeline.append(Heard(time.monotonic(), fields))

    def take_arm(self, fields: dict[str, Any]) -> None:
        self.arm = Heard(time.monotonic(), fields)

    def take_node(self, name: str, fields: dict[str, Any]) -> None:
        self._nodes[name] = Heard(time.monotonic(), {"name": name, **fields})

    def moment(self) -> Moment | None:
        """The newest frame that has all its results, or else the newest."""
        scenes, maps, found, meant = self._scenes, self._maps, self._objects, self._intentions
        for stamp, scene in reversed(scenes.items()):
            if stamp in maps and stamp in found and stamp in meant:
                return Moment(stamp, scene, (maps[stamp], found[stamp], meant[stamp]))
        return next((Moment(*item, None) for item in reversed(scenes.items())), None)

    def state(self, since: float) -> tuple[dict[str, Any], float]:
        """What the page shows, with the intentions after `since`; and the next call's `since`."""
        now, news = time.monotonic(), []
        for heard in reversed(self._timeline.copy()):
            if heard.at <= max(since, now - TIMELINE_S):
                break
            news.append(heard)
        parts = {"scene": self._scene, "objects": self._scored, "arm": self.arm}
        return {
            "name": self._name,
            "intentions": [heard.aged() for heard in reversed(news)],
            "nodes": [node.aged() for node in map(self._nodes.get, self._node_names) if node],
            **{name: heard and heard.aged() for name, heard in parts.items()},
        }, news[0].at if news else since


def _with(recent: dict[float, Value], stamp: float, value: Value) -> dict[float, Value]:
    """A new one, so that a reader's is never changed under it."""
    return dict([*recent.items(), (stamp, value)][-FRAMES_KEPT:])


def _share(value: float) -> float:
    """JSON has no NaN."""
    return round(value, 3) if math.isfinite(value) else 0.0
