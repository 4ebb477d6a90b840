"""The interface of a scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from girsdf_ros.core.records import Box, GazeMap, Outline, SceneObject


@dataclass(frozen=True)
class Sighting:
    """An object in this frame."""

    id: int
    label: str
    box: Box
    remembered: bool = False
    """The detector no longer confirms it, so it may be gone."""
    score: float = 1.0
    """How sure the detector is of it."""
    hidden: bool = False
    """It has been covered or taken, so what is found in its place may be another."""
    outline: Outline = field(default=(), compare=False)
    overruled: bool = False
    """The detector's box is of a pile or a part, so it is only an obstacle."""


class Scorer(Protocol):
    """Keeps state between frames, so a new one is made whenever time jumps."""

    def __call__(self, objects: Sequence[Sighting], gaze_map: GazeMap) -> tuple[SceneObject, ...]:
        """The same objects, scored."""
