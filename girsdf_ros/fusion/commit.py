"""The commit rule: fresh gaze stays with one object, with a grasp intention, for a set time."""

from dataclasses import dataclass

from girsdf_ros.records import ScoredObjects
from girsdf_ros.settings import FusionSettings

LONGEST_GLANCE_S = 0.1
"""Gaze on another object for longer than this is a choice being weighed, not noise."""
LOOK_AWAY_S, LOOK_LOST_S = 0.5, 5.0
"""A look is over once gaze has been seen elsewhere, or not seen at all, for this long."""


@dataclass
class _Look:
    object_id: int
    held_s: float = 0.0
    lapse_s: float = 0.0
    rival_s: float = 0.0
    away_s: float = 0.0
    lost_s: float = 0.0
    commit_id: int = 0


class CommitRule:
    def __init__(self, settings: FusionSettings, first_commit_id: int) -> None:
        self._settings = settings
        self._next_id = first_commit_id
        self._look: _Look | None = None

    def reset(self) -> None:
        self._look = None

    def step(
        self, scored: ScoredObjects, grasp_id: int | None, elapsed_s: float
    ) -> tuple[int, float]:
        """The commit id (0 for none) and progress, given the object with a grasp intention."""
        if grasp_id is not None and (not self._look or self._look.object_id != grasp_id):
            self._look, elapsed_s = _Look(grasp_id), 0.0
        look, settings = self._look, self._settings
        if look is None:
            return 0, 0.0

        held = {item.id for item in scored.objects if item.held}
        on_object = scored.gaze_fresh and look.object_id in held
        # A lapse is paid back only by as long a hold, so gaze that keeps flickering never adds up.
        lapse_s = look.lapse_s + (-elapsed_s if on_object else elapsed_s)
        look.lapse_s = max(0.0, lapse_s)
        look.rival_s = look.rival_s + elapsed_s if held and not on_object else 0.0
        if (
            grasp_id is None
            or elapsed_s > settings.stale_s
            or look.lapse_s > settings.blink_s
            or look.rival_s > LONGEST_GLANCE_S
        ):
            look.held_s = look.lapse_s = 0.0
        elif on_object:
            look.held_s += elapsed_s

        # The look outlives a broken hold, so that holding again repeats its commit id.
        if on_object or (grasp_id is not None and not held):
            look.away_s = look.lost_s = 0.0
        elif scored.gaze_fresh:
            look.away_s += elapsed_s
        else:
            look.lost_s += elapsed_s
        if look.away_s > LOOK_AWAY_S or look.lost_s > LOOK_LOST_S:
            self._look = None

        progress = min(1.0, look.held_s / settings.commit_s)
        if progress < 1:
            return 0, progress
        if not look.commit_id:
            look.commit_id, self._next_id = self._next_id, self._next_id + 1
        return look.commit_id, progress
