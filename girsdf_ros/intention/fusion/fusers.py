"""Ways to turn a frame's scores into a belief. `FUSERS` has the values of `--fusion`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from girsdf_ros.core.config.settings import FusionSettings
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.fusion.hmm import (
    ACTION_TRANSITIONS,
    Hmm,
    Window,
    target_transitions,
    with_none,
)


@dataclass(frozen=True)
class Belief:
    target_id: int
    p_target: float
    p_grasp: float


class Fuser(Protocol):
    """Keeps state between frames, so a new one is made whenever time jumps."""

    def __call__(self, time: float, objects: Sequence[SceneObject]) -> Belief | None:
        """None for no target."""


class HmmFuser:
    def __init__(self, settings: FusionSettings) -> None:
        self._window_s = settings.window_s
        self._target = Hmm(self._window_s)
        self._action = Hmm(self._window_s)
        self._scores = Window(self._window_s)
        self._target_id: int | None = None

    def __call__(self, time: float, objects: Sequence[SceneObject]) -> Belief | None:
        ids, scores = [o.id for o in objects], with_none([o.view for o in objects])
        states = self._target.step(time, ids, scores, target_transitions(len(objects)))
        best = int(states.argmax())
        # The HMM picks the target, but is overconfident. So p_target is the mean viewing score.
        self._scores.add(time, ids, [o.view for o in objects])
        if best == len(objects):
            self._target_id = None
            return None
        target = objects[best]
        if target.id != self._target_id:
            # A wish to grasp one object says nothing about the next.
            self._target_id, self._action = target.id, Hmm(self._window_s)
        p_action = self._action.step(time, [0], with_none([target.grasp]), ACTION_TRANSITIONS)
        return Belief(target.id, float(self._scores.mean([target.id])[0]), float(p_action[0]))


def no_fusion(time: float, objects: Sequence[SceneObject]) -> Belief | None:
    """Eq. 6-7, with the viewing score where Eq. 6 prints the grasp score."""
    best = max(objects, key=lambda item: item.view, default=None)
    if best is None or with_none([item.view for item in objects])[-1] > 0.5:
        return None
    return Belief(best.id, best.view, best.grasp)


FUSERS: dict[str, Callable[[FusionSettings], Fuser]] = {
    "hmm": HmmFuser,
    "none": lambda _: no_fusion,
}
