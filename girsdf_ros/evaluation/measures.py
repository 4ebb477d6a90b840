"""The papers' measures. Each is NaN where it is undefined."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.evaluation.trace import Trace
from girsdf_ros.eye_tracker.recordings.labels import Trial


def right_frames(trace: Trace, trials: Iterable[Trial], from_s: float = 0.0) -> NDArray[np.bool_]:
    """For each frame from `from_s` into a trial, whether it is right in object and action."""
    parts = [trace.during(trial, from_s).right(trial) for trial in trials]
    return np.concatenate([np.zeros(0, dtype=bool), *parts])


def intention_accuracy(
    recordings: Iterable[tuple[Trace, Iterable[Trial]]], from_s: float = 0.0
) -> float:
    """The share of `right_frames` over all the recordings."""
    right = [right_frames(trace, trials, from_s) for trace, trials in recordings]
    return ratio(sum(part.sum() for part in right), sum(map(len, right)))


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
