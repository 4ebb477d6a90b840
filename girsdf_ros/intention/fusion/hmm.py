"""Eq. 8-14: the two hidden Markov models and their modified Viterbi step."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from girsdf_ros.core.records import Floats

SHARPNESS = 16.0
"""Scores are multiplied by this before Eq. 8's softmax, so that a lead of about 0.1 wins. Unscaled,
no state is favoured by more than e to 1, which is too little ever to leave the present state."""

# The odds of each transition, where staying has odds of 1. The paper gives only their order; its
# values are in a supplement that we lack. If they shrank with the number of objects, the target
# could never change on a crowded table.
TO_OTHER_OBJECT, TO_NO_TARGET, FROM_NO_TARGET = 0.2, 0.3, 0.35
TO_OTHER_ACTION = 0.3


@lru_cache(8)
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
    """Appends the score of the state "no target" (Eq. 8, first line).

    First the scores are scaled until the best is their sum, at most 1. Otherwise gaze that close
    neighbours share would count as a look at nothing.
    """
    best, total = max(scores, default=0.0), min(1.0, sum(scores))
    return np.append(np.multiply(scores, total / best if best else 0.0), 1 - total)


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


class Window:
    """The recent probabilities of states that are named by ids, and come and go."""

    def __init__(self, length_s: float) -> None:
        self._length_s = length_s
        self.frames: deque[tuple[float, dict[int, float]]] = deque()

    def add(self, time: float, ids: Sequence[int], probabilities: Sequence[float]) -> None:
        self.frames.append((time, dict(zip(ids, probabilities, strict=False))))
        while self.frames[0][0] <= time - self._length_s:
            self.frames.popleft()

    def mean(self, ids: Sequence[int]) -> Floats:
        """Each id's mean probability, and then the rest, which includes ids that have gone."""
        rows = [[frame.get(state, 0.0) for state in ids] for _, frame in self.frames]
        mean = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
        return np.array([*mean, max(0.0, 1 - sum(mean))])


class Hmm:
    """Eq. 10 refers to itself; we read it as the mean of the results in the window."""

    def __init__(self, window_s: float) -> None:
        self._results = Window(window_s)

    def step(self, time: float, ids: Sequence[int], scores: Floats, transitions: Floats) -> Floats:
        """The smoothed distribution over `ids` and, last, none."""
        present = emission(scores)
        if self._results.frames:
            present = viterbi_step(self._results.mean(ids), transitions, present)
        self._results.add(time, ids, present.tolist())
        return self._results.mean(ids)
