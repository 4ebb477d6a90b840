"""The graph's latest messages, for the live view. One thread writes them, and any may read."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import Intention, Pixels, Scene, ScoredObjects
from girsdf_ros.view import overlay

FRAMES_KEPT = 15
"""If none of this many frames has its results, the newest is shown without an overlay."""
TIMELINE_S = 30.0
MOST_OBJECTS_LISTED = 12


@dataclass(frozen=True)
class Received:
    """A message's fields, and its arrival on `time.monotonic()`: the sender's clock may differ."""

    at: float
    fields: dict[str, Any]

    def with_age(self) -> dict[str, Any]:
        return {**self.fields, "age_s": time.monotonic() - self.at}


@dataclass(frozen=True)
class Snapshot:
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
        self.arm: Received | None = None
        self.clear()

    def clear(self) -> None:
        """Forgets all but the arm's state, so that the next viewer sees nothing from earlier."""
        self._scenes: dict[float, Callable[[], Scene]] = {}
        self._maps: dict[float, Callable[[], Pixels]] = {}
        self._objects: dict[float, ScoredObjects] = {}
        self._intentions: dict[float, Intention] = {}
        self._timeline: deque[Received] = deque(maxlen=round(TIMELINE_S * 120))
        self._nodes: dict[str, Received] = {}
        self._scene: Received | None = None
        self._scored: Received | None = None

    def take_scene(self, stamp: float, unpack: Callable[[], Scene]) -> None:
        self._scenes = _with(self._scenes, stamp, unpack)
        self._scene = Received(time.monotonic(), {})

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
        self._scored = Received(time.monotonic(), fields | {"live": scored.info.live})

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
        self._timeline.append(Received(time.monotonic(), fields))

    def take_arm(self, fields: dict[str, Any]) -> None:
        self.arm = Received(time.monotonic(), fields)

    def take_node(self, name: str, fields: dict[str, Any]) -> None:
        self._nodes[name] = Received(time.monotonic(), {"name": name, **fields})

    def snapshot(self) -> Snapshot | None:
        """The newest frame that has all its results, or else the newest."""
        scenes, maps, found, decided = self._scenes, self._maps, self._objects, self._intentions
        for stamp, scene in reversed(scenes.items()):
            if stamp in maps and stamp in found and stamp in decided:
                return Snapshot(stamp, scene, (maps[stamp], found[stamp], decided[stamp]))
        return next((Snapshot(*item, None) for item in reversed(scenes.items())), None)

    def state(self, since: float) -> tuple[dict[str, Any], float]:
        """What the page shows, with the intentions after `since`; and the next call's `since`."""
        now, newer = time.monotonic(), []
        for each in reversed(self._timeline.copy()):
            if each.at <= max(since, now - TIMELINE_S):
                break
            newer.append(each)
        parts = {"scene": self._scene, "objects": self._scored, "arm": self.arm}
        return {
            "name": self._name,
            "intentions": [each.with_age() for each in reversed(newer)],
            "nodes": [node.with_age() for node in map(self._nodes.get, self._node_names) if node],
            **{name: each and each.with_age() for name, each in parts.items()},
        }, newer[0].at if newer else since


def _with[Value](recent: dict[float, Value], stamp: float, value: Value) -> dict[float, Value]:
    """A copy with the value added, since another thread may be reading the original."""
    return dict([*recent.items(), (stamp, value)][-FRAMES_KEPT:])


def _share(value: float) -> float:
    """JSON has no NaN."""
    return round(value, 3) if math.isfinite(value) else 0.0
