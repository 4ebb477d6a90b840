"""What the stages hand to each other. Times are seconds; coordinates are full-size scene pixels."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Pixels = NDArray[np.uint8]
Box = tuple[float, float, float, float]
"""x0, y0, x1, y1"""
Outline = tuple[Floats, ...]
"""A polygon of x, y rows for each visible piece of an object."""

LONGEST_PAUSE_S = 2.0
"""After a longer wait between frames, nothing known about the scene is trusted."""
FRESH_GAZE_S = 0.05
CLOSE_UP_PERIOD_S = 1 / 6
"""The detector uses few close-ups, so one is not made for every frame."""


def was_overtaken(time: float, newest: float) -> bool:
    """Whether a frame arrived out of order. A larger step back means that the clock was set."""
    return 0 < newest - time <= LONGEST_PAUSE_S


@dataclass(frozen=True)
class FrameInfo:
    time: float
    width: int
    height: int
    focal_px: float
    source_time: float = 0.0
    epoch: int = 0
    live: bool = False

    def pixels(self, degrees: float) -> float:
        """The size of a small visual angle near the image centre."""
        return self.focal_px * math.radians(degrees)

    def follows(self, previous: "FrameInfo | None") -> bool:
        """Whether what a stage learnt up to `previous` still applies to this frame."""
        return (
            previous is not None
            and 0 <= self.time - previous.time <= LONGEST_PAUSE_S
            and (self.epoch, self.width, self.height)
            == (previous.epoch, previous.width, previous.height)
        )


@dataclass(frozen=True)
class Gaze:
    """Samples in time order. `xy` has a row for each, NaN where gaze is lost."""

    time: Floats = field(default_factory=lambda: np.empty(0))
    xy: Floats = field(default_factory=lambda: np.empty((0, 2)))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, index: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(self.time[index], self.xy[index])

    def __add__(self, later: "Gaze") -> Self:
        return type(self)(
            np.concatenate([self.time, later.time]), np.concatenate([self.xy, later.xy])
        )

    def between(self, after: float, until: float) -> Self:
        first, last = self.time.searchsorted((after, until), side="right")
        return self[first:last]

    def tracked(self) -> Self:
        finite = np.isfinite(self.xy)
        return self if finite.all() else self[finite[:, 0] & finite[:, 1]]


@dataclass(frozen=True)
class SceneObject:
    """See msg/SceneObject.msg for the scores."""

    id: int
    label: str
    box: Box
    view: float = 0.0
    grasp: float = 0.0
    held: bool = False


class _Pictured:
    pixels: Pixels | Callable[[], Pixels]
    """The image, or a function that makes it on demand, since most are never read."""

    @cached_property
    def image(self) -> Pixels:
        return self.pixels() if callable(self.pixels) else self.pixels


@dataclass(frozen=True)
class CloseUp(_Pictured):
    """The part of the scene around the gaze, in more detail, for finding small objects."""

    pixels: Pixels | Callable[[], Pixels]
    box: Box


@dataclass(frozen=True)
class Scene:
    """A frame at the working size, and the gaze up to it. Without video, its objects instead."""

    info: FrameInfo
    image: Pixels | None
    gaze: Gaze
    gaze_rate_hz: float
    objects: tuple[SceneObject, ...] = ()
    close_up: CloseUp | None = None


@dataclass(frozen=True)
class HeadMotion:
    """For each recent frame, oldest first, the homography from it to the present one. It goes
    back only as far as the last head turn that could not be tracked."""

    time: Floats
    to_present: Floats

    def reaches(self, time: float) -> bool:
        """Whether the motion since the frame at `time` is known."""
        # A message's stamps are rounded.
        return bool(self.time[0] <= time + 1e-4)

    def since(self, time: float) -> Floats:
        return self.to_present[np.abs(self.time - time).argmin()]


@dataclass(frozen=True)
class AlignedGaze:
    """The last `window_s` of gaze, moved into this frame's pixels."""

    info: FrameInfo
    gaze: Gaze
    gaze_rate_hz: float
    window_s: float
    motion: HeadMotion

    def fresh(self) -> Gaze:
        """The tracked samples that are new with this frame; from a slow tracker, the latest one.
        Empty if most of them are lost."""
        return self._fresh

    @cached_property
    def _fresh(self) -> Gaze:
        age = max(FRESH_GAZE_S, min(1.5 / self.gaze_rate_hz, 3 * FRESH_GAZE_S))
        newest = self.gaze.between(self.info.time - age, self.info.time)
        tracked = newest.tracked()
        return tracked if 2 * len(tracked) >= len(newest) else Gaze()


@dataclass(frozen=True)
class GazeMap(_Pictured):
    aligned: AlignedGaze
    pixels: Pixels | Callable[[], Pixels]
    sigma_deg: float = math.nan


@dataclass(frozen=True)
class ScoredObjects:
    info: FrameInfo
    objects: tuple[SceneObject, ...]
    gaze_fresh: bool
    gaze: tuple[float, float] = (math.nan, math.nan)
    """The newest sample, if it is fresh."""
    others: tuple[SceneObject, ...] = ()
    """Detected objects that cannot be targets. An arm must still keep clear of them."""
    outlines: Mapping[int, Outline] = field(default_factory=dict, compare=False)
    """By id, for the objects that have been looked at."""
    doubt: str = ""
    """Why what gaze is on cannot be committed to, if the reason is that it is unclear."""

    @classmethod
    def of(
        cls, found: Sequence[SceneObject], is_target: Callable[[str], bool], aligned: AlignedGaze
    ) -> Self:
        targets = tuple(item for item in found if is_target(item.label))
        others = tuple(item for item in found if not is_target(item.label))
        fresh = aligned.fresh()
        gaze = tuple(fresh.xy[-1].tolist()) if len(fresh) else (math.nan, math.nan)
        return cls(aligned.info, targets, bool(len(fresh)), gaze, others)


class Action(IntEnum):
    NONE = 0
    VIEW = 1
    GRASP = 2


@dataclass(frozen=True)
class Intention:
    """See msg/Intention.msg."""

    time: float
    object_id: int = -1
    label: str = ""
    box: Box = (0.0, 0.0, 0.0, 0.0)
    action: Action = Action.NONE
    p_target: float = 0.0
    p_grasp: float = 0.0
    commit_id: int = 0
    commit_progress: float = 0.0
    live: bool = False

    @property
    def committed(self) -> bool:
        return self.commit_id != 0
