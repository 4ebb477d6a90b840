"""Sets the grasp score to 0 for objects that are being read or are hidden, whatever the model.

That score makes the commit rule start its count again. Non-targets are then set apart.
"""

from collections.abc import Sequence
from dataclasses import replace

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import AlignedGaze, SceneObject, ScoredObjects
from girsdf_ros.intention.labels import target_filter
from girsdf_ros.intention.reading.watch import ReadingWatch
from girsdf_ros.intention.scorers.scorer import Sighting


class Veto:
    def __init__(self, settings: GazeYoloSettings) -> None:
        self._reading = ReadingWatch(settings.gaze_error_deg)
        self._is_target = target_filter(settings.targets)
        self._hidden: set[int] = set()

    def __call__(
        self, scored: Sequence[SceneObject], sightings: Sequence[Sighting], aligned: AlignedGaze
    ) -> ScoredObjects:
        self._hidden |= {item.id for item in sightings if item.hidden}
        barred = self._reading.step(scored, aligned) | self._hidden
        # Fusion ignores scores during a blink, so an object hidden then stays barred until it ends.
        self._hidden = set() if len(aligned.fresh()) else self._hidden & {o.id for o in scored}
        vetoed = [replace(item, grasp=0.0) if item.id in barred else item for item in scored]
        return ScoredObjects.of(vetoed, self._is_target, aligned)
