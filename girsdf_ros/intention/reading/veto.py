"""What no model may call a wish to grasp. The commit rule starts again at a grasp score of 0."""

from collections.abc import Sequence
from dataclasses import replace

from girsdf_ros.core.records import AlignedGaze, SceneObject
from girsdf_ros.intention.reading.watch import Reading
from girsdf_ros.intention.scorers.scorer import Sighting


class Veto:
    def __init__(self, error_deg: float) -> None:
        self._reading = Reading(error_deg)
        self._hidden: set[int] = set()

    def __call__(
        self, scored: Sequence[SceneObject], sightings: Sequence[Sighting], aligned: AlignedGaze
    ) -> tuple[SceneObject, ...]:
        """The same objects, with no grasp score for those that are being read, or are hidden."""
        self._hidden |= {item.id for item in sightings if item.hidden}
        barred = self._reading.step(scored, aligned) | self._hidden
        # Fusion reads no scores during a blink, so what was hidden then is still barred after it.
        self._hidden = set() if len(aligned.fresh()) else self._hidden & {o.id for o in scored}
        return tuple(replace(item, grasp=0.0) if item.id in barred else item for item in scored)
