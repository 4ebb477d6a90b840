"""Eq. 8-14: the two hidden Markov models and their modified Viterbi step."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from girsdf_ros.records import Floats

SHARPNESS = 8.0
"""Eq. 8's plain softmax favours no state by more than e to 1, which a sticky matrix never yields
to. Scaled by this, a lead of about 0.2 in score wins."""

# Odds against staying. The paper gives their order; its values are in a supplement that we lack.
# They do not shrink with the number of objects, or a crowded table would lock the target.
TO_OTHER_OBJECT, TO_NO_TARGET, FROM_NO_TARGET = 0.2, 0.3, 0.35
TO_OTHER_ACTION = 0.3


def target_transitions(objects: int) -> Floats:
    """A1, over the objects present and, last, no target."""
    odds = np.full((objects + 1, objects + 1), TO_OTHER_OBJECT)
    odds[:, -1] = TO_NO_TARGET
    odds[-1] = FROM_NO_TARGET
    np.fill_diagonal(odds, 1.0)
    return odds / odds.sum(axis=1, keepdims=True)


ACTION_TRANSITIONS = np.array([[1, TO_OTHER_ACTION], [TO_OTHER_ACTION, 1]]) / (1 + TO_OTHER_ACTION)
"""A2, over grasp and no grasp."""


def with_none(scores: Sequence[float]) -> Floats:
    """Appends the score of none of them (Eq. 8, first line)."""
    return np.array([*scores, 1 - max(scores, default=0.0)])


def emission(scores: Floats) -> Floats:
    """Eq. 8-9."""
    weights = np.exp(SHARPNESS * scores)
    return weights / weights.sum()


def viterbi_step(smoothed: Floats, transitions: Floats, emitted: Floats) -> Floats:
    """The present state's distribution, from the smoothed one before it."""
    previous = smoothed * (transitions @ emitted)  # Eq. 11
    best = previous.argmax()  # Eq. 12
    present = smoothed[best] * transitions[best] * emitted  # Eq. 13
    normalised: Floats = present / present.sum()  # Eq. 14
    return normalised


class Hmm:
    """States are named by ids, and come and go; the last one always means none."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._window: deque[tuple[float, dict[int, float]]] = deque()

    def step(self, time: float, ids: Sequence[int], scores: Floats, transitions: Floats) -> Floats:
        present = emission(scores)
        if self._window:
            present = viterbi_step(self.smoothed(ids), transitions, present)
        self._window.append((time, dict(zip(ids, present.tolist(), strict=False))))
        while self._window[0][0] <= time - self._window_s:
            self._window.popleft()
        return self.smoothed(ids)

    def smoothed(self, ids: Sequence[int]) -> Floats:
        """Eq. 10, read as the mean of the window's results. What has gone counts as none."""
        rows = [[result.get(state, 0.0) for state in ids] for _, result in self._window]
        mean = np.array(rows).sum(axis=0) / len(rows) if rows else np.zeros(len(ids))
        return np.append(mean, max(0.0, 1 - mean.sum()))
