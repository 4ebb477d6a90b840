"""A trained LSTM or GRU (GIRSDF II-D) in ONNX Runtime.

Its states are each class viewed, each class grasped and, last, no target.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.fusion.fusers import Belief
from girsdf_ros.intention.model_card import open_recurrent

STEPS, STEP_S = 5, 1 / 30
"""The paper's five frames, in seconds so that a skipped frame does not stretch the window."""
LEAST_VIEW = 0.25
"""An instance needs viewing scores that sum to this over the window. Otherwise, when the target is
lost, another object of its class would be named."""


class ScoreWindow:
    """The network's input, live and in training."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._index = {label: index for index, label in enumerate(classes)}
        self._frames: deque[tuple[float, Sequence[SceneObject], NDArray[np.float32]]] = deque()

    def add(self, time: float, objects: Sequence[SceneObject]) -> NDArray[np.float32]:
        """The states' probabilities at each step up to this frame, oldest first."""
        self._frames.append((time, objects, self._states(objects)))
        while self._frames[0][0] < time - STEPS * STEP_S:
            self._frames.popleft()
        times = np.array([frame[0] for frame in self._frames])
        steps = time - STEP_S * np.arange(STEPS)[::-1]
        return np.stack([self._frames[i][2] for i in np.abs(steps[:, None] - times).argmin(axis=1)])

    def most_viewed(self, label: str) -> int | None:
        """The network names a class; this is which of its present instances is meant."""
        recent = [item for _, objects, _ in self._frames for item in objects]
        views = {
            item.id: sum(earlier.view for earlier in recent if earlier.id == item.id)
            for item in self._frames[-1][1]
            if item.label == label
        }
        best = max(views, key=views.__getitem__, default=None)
        return best if best is not None and views[best] >= LEAST_VIEW else None

    def _states(self, objects: Sequence[SceneObject]) -> NDArray[np.float32]:
        states = np.zeros((2, len(self._index)), np.float32)
        for item in sorted(objects, key=lambda item: item.view):
            states[:, self._index[item.label]] = item.view * np.array([1 - item.grasp, item.grasp])
        joined = np.append(states, np.float32(1) - states.sum(axis=0).max())
        probabilities: NDArray[np.float32] = joined / joined.sum()
        return probabilities


class RecurrentFuser:
    def __init__(self, path: str) -> None:
        self._path = path
        self._session, card = open_recurrent(path)
        self._classes = card.classes
        self._window = ScoreWindow(card.classes)

    def __call__(self, time: float, objects: Sequence[SceneObject]) -> Belief | None:
        if unknown := {item.label for item in objects}.difference(self._classes):
            raise UserError(
                f"{self._path} does not fit the detector, which reports {min(unknown)!r}. "
                "Give the --model that it was trained with, or use --fusion hmm."
            )
        states = self._session.run(None, {"input": self._window.add(time, objects)[None]})[0][0]
        viewed, grasped = states[:-1].reshape(2, -1).astype(float)
        best = int((viewed + grasped).argmax())
        p_target = viewed[best] + grasped[best]
        target_id = self._window.most_viewed(self._classes[best])
        if target_id is None or p_target <= states[-1]:
            return None
        return Belief(target_id, min(1.0, float(p_target)), float(grasped[best] / p_target))
