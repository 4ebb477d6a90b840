"""What the tracker knows of one object, and of one frame that was given to the detector."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.optical_flow import grey
from girsdf_ros.core.records import Box, Floats, Pixels
from girsdf_ros.intention.objects.appearance import softened

REFINED_S = 2.5
"""For this long, a close-up's box and label are preferred to the whole scene's coarser ones."""
CUT_MARGIN_PX = 2.0
"""A box this close to a close-up's edge may be cut off by it."""
MOST_VOTES = 3


class View(Enum):
    WHOLE = auto()
    CLOSE_UP = auto()


@dataclass
class Track:
    id: int
    box: Floats
    keyframe_box: Floats
    """Where it was in the last keyframe that has a result."""
    pending_box: Floats
    """Where it was in the keyframe that the detector is working on."""
    seen_at: float
    appearance: Pixels = field(init=False)
    """Samples of its box, from the last keyframe in which the detector confirmed it."""
    confirmed_at: float = -np.inf
    """The time of that keyframe."""
    disturbed_at: float = -np.inf
    """When it last moved or looked different."""
    drift: Floats = field(default_factory=lambda: np.zeros(2))
    """How far it has lately moved against the background."""
    refined_at: float = -np.inf
    """When a close-up last gave its box."""
    score: float = 1.0
    changed: bool = False
    """Its box no longer matches `appearance`: the object is covered, or gone."""
    changed_at: float = np.inf
    """Since when `changed` has been true."""
    hidden: bool = False
    """`changed` has been true for too long to be motion blur."""
    pending_changed: bool = False
    """`changed`, as it was in the keyframe that the detector is working on."""
    misses: int = 0
    """How many results in a row have missed it."""
    missed_at: float = np.inf
    """The time of the first of those."""
    disputed: bool = False
    """The last result gave it another label."""
    views: set[View] = field(default_factory=set)
    """The views in which the detector is able to find it."""
    votes: Counter[str] = field(default_factory=Counter)

    @property
    def label(self) -> str:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def in_doubt(self) -> bool:
        return self.misses > 0 or self.disturbed_at >= self.confirmed_at or self.disputed

    def vote(self, label: str) -> None:
        """One odd result does not rename an object, but a few in a row do."""
        votes = self.votes
        votes.subtract(other for other in list(votes) if other != label and votes[other] > 0)
        votes[label] = min(votes[label] + 1, MOST_VOTES)
        self.disputed = self.label != label


@dataclass
class Keyframe:
    time: float
    image: Pixels
    region: Floats | None
    """The close-up's box, or None for the whole scene."""
    to_present: Floats = field(default_factory=lambda: np.eye(3))

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @cached_property
    def in_grey(self) -> Pixels:
        return grey(self.image)

    @cached_property
    def soft(self) -> Pixels:
        return softened(self.image)

    @property
    def view(self) -> View:
        return View.WHOLE if self.region is None else View.CLOSE_UP

    def shows(self, boxes: Floats) -> NDArray[np.bool_]:
        """Whether each box is whole in the detector's view, or cut only by the scene's edge."""
        if self.region is None:
            return np.ones(boxes.shape[:-1], dtype=bool)
        inward = np.array([1, 1, -1, -1])
        at_scene_edge = np.abs(self.region - (0, 0, *self.size)) < CUT_MARGIN_PX
        return np.all(at_scene_edge | (inward * (boxes - self.region) > CUT_MARGIN_PX), axis=-1)

    def is_best_view_of(self, track: Track) -> bool:
        if self.view is View.CLOSE_UP:
            return bool(self.shows(track.pending_box))
        return track.in_doubt or track.pending_changed or self.time - track.refined_at > REFINED_S


def stacked(boxes: Sequence[Floats | Box]) -> Floats:
    return np.array(boxes, dtype=float).reshape(-1, 4)
