"""The commit rule: fresh gaze stays with one object, with a grasp intention, for a set time.

Two things are tracked. A hold is the time counted towards a commit, and any doubt resets it. A look
lasts until gaze has really moved away, even if the object's id or label changes meanwhile. Each
look gives at most one commit id.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from girsdf_ros.core.config.settings import FusionSettings
from girsdf_ros.core.geometry import iou
from girsdf_ros.core.records import SceneObject, ScoredObjects

LONGEST_GLANCE_S = 0.1
"""Gaze on another object for longer than this resets the hold: the wearer is still choosing."""
GLANCE_FADING = 0.1
"""The time counted on other objects falls by this much for each second away from them."""
LOOK_AWAY_S, LOOK_LOST_S = 0.5, 5.0
"""A look is over once gaze has been seen elsewhere, or not seen at all, for this long."""
ELSEWHERE_DEG = 3.0
SAME_SPOT_DEG, SAME_SPOT_IOU = 1.5, 0.3


@dataclass
class _Hold:
    held_s: float = 0.0
    lapse_s: float = 0.0
    """Counts up while gaze is off the target, and down while it is on."""
    rival_s: float = 0.0
    """Counts up while gaze is on another object, and slowly down otherwise."""


@dataclass
class _Look:
    target: SceneObject
    gaze: tuple[float, float]
    """Where gaze was when it last held the target."""
    hold: _Hold = field(default_factory=_Hold)
    away_s: float = 0.0
    lost_s: float = 0.0
    commit_id: int = 0
    committed_to: tuple[int, str] | None = None

    def is_still_on(self, other: SceneObject, scored: ScoredObjects) -> bool:
        """Whether gaze has stayed where it was, and `other` has appeared in the target's place."""
        return bool(
            math.dist(self.gaze, scored.gaze) < scored.info.pixels(SAME_SPOT_DEG)
            or iou(np.array([self.target.box]), np.array([other.box])) > SAME_SPOT_IOU
        )

    def is_near(self, scored: ScoredObjects) -> bool:
        (x0, y0, x1, y1), (x, y) = self.target.box, scored.gaze
        margin = scored.info.pixels(ELSEWHERE_DEG)
        return x0 - margin <= x <= x1 + margin and y0 - margin <= y <= y1 + margin

    def follow(self, scored: ScoredObjects, on_target: bool, elapsed_s: float) -> None:
        if on_target:
            self.gaze = scored.gaze
        if not scored.gaze_fresh:
            self.lost_s += elapsed_s
        elif on_target or self.is_near(scored):
            self.away_s = self.lost_s = 0.0
        else:
            self.away_s += elapsed_s


def _identity(item: SceneObject) -> tuple[int, str]:
    return item.id, item.label


class CommitRule:
    def __init__(self, settings: FusionSettings, first_commit_id: int) -> None:
        self._settings = settings
        self._next_id = first_commit_id
        self._look: _Look | None = None

    def reset(self) -> None:
        self._look = None

    def interrupt(self) -> None:
        if self._look:
            self._look.hold = _Hold()

    def step(
        self, scored: ScoredObjects, wanted: SceneObject | None, elapsed_s: float
    ) -> tuple[int, float]:
        """The commit id (0 for none) and progress, given the object with a grasp intention."""
        look = self._look
        if wanted and (look is None or _identity(wanted) != _identity(look.target)):
            if look is None or not look.is_still_on(wanted, scored):
                look = self._look = _Look(wanted, scored.gaze)
            look.target, look.hold, elapsed_s = wanted, _Hold(), 0.0
        if look is None:
            return 0, 0.0

        present = next((item for item in scored.objects if item.id == look.target.id), None)
        on_target = bool(present and present.held and scored.gaze_fresh)
        # A model rules a grasp out by a score of 0. Fusion may smooth that away, so check it here.
        ruled_out = bool(present and not present.grasp and scored.gaze_fresh)
        self._count_hold(look, scored, on_target, wanted is not None and not ruled_out, elapsed_s)
        if present and present.label == look.target.label:
            look.target = present
        look.follow(scored, on_target, elapsed_s)
        if look.away_s > LOOK_AWAY_S or look.lost_s > LOOK_LOST_S:
            self._look = None
        if look.committed_to not in (None, _identity(look.target)):
            return 0, 0.0

        progress = min(1.0, look.hold.held_s / self._settings.commit_s)
        if progress < 1:
            return 0, progress
        if not look.commit_id:
            look.commit_id, self._next_id = self._next_id, self._next_id + 1
            look.committed_to = _identity(look.target)
        return look.commit_id, progress

    def _count_hold(
        self, look: _Look, scored: ScoredObjects, on_target: bool, wanted: bool, elapsed_s: float
    ) -> None:
        hold = look.hold
        on_rival = not on_target and any(item.held for item in scored.objects)
        # A lapse is cancelled only by an equal time on target, so flickering gaze never commits.
        hold.lapse_s = max(0.0, hold.lapse_s + elapsed_s * (-1 if on_target else 1))
        hold.rival_s = max(0.0, hold.rival_s + elapsed_s * (1 if on_rival else -GLANCE_FADING))
        if (
            not wanted
            or elapsed_s > self._settings.stale_s
            or hold.lapse_s > self._settings.blink_s
            or hold.rival_s > LONGEST_GLANCE_S
        ):
            look.hold = _Hold()
        elif on_target:
            hold.held_s += elapsed_s
