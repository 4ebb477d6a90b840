"""The benchmark's inputs and readings, and the count of lost frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from girsdf_ros.core.records import Floats, FrameInfo

Figures = dict[str, float]
PERIOD_S = 1 / 30


@dataclass(frozen=True)
class Clip:
    title: str
    path: Path
    size: tuple[int, int]
    frame_times: Floats


@dataclass(frozen=True)
class Setup:
    """What every run of one benchmark shares."""

    overrides: Mapping[str, object]
    yolo: str
    seconds: float
    namespace: str

    def with_model(self, model: str) -> dict[str, object]:
        return {**self.overrides, "gaze_yolo.model": model, "manipulator.arm": "none"}


@dataclass(frozen=True)
class Reading:
    """One run. Runs with the same `round` were made one straight after the other."""

    part: str
    case: str
    """The recording, or whatever else the part tells apart."""
    model: str
    system: str
    round: int
    figures: Figures


@dataclass(frozen=True)
class Spread:
    median: float
    least: float
    most: float


def frames_lost(delivered: Sequence[FrameInfo], frame_times: Floats | None) -> int:
    """How many frames are missing between these. A stream without `frame_times` runs at 30 Hz."""
    lost = 0
    for earlier, later in pairwise(delivered):
        elapsed_s = later.time - earlier.time
        if frame_times is None:
            lost += max(0, round(elapsed_s / PERIOD_S) - 1)
            continue
        first, last = (int(np.abs(frame_times - i.source_time).argmin()) for i in (earlier, later))
        if later.epoch == earlier.epoch:
            # A replay that has fallen far behind waits for the graph, and a camera would not.
            waited_s = elapsed_s - (later.source_time - earlier.source_time)
            lost += last - first - 1 + max(0, math.floor(waited_s / PERIOD_S + 0.5))
        else:
            lost += len(frame_times) * (later.epoch - earlier.epoch) + last - first - 1
    return lost
