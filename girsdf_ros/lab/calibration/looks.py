"""The prompted looks of a labelled recording, as the graph's stages see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from girsdf_ros.common.records import Action, AlignedGaze, Floats, Gaze
from girsdf_ros.common.settings import Settings
from girsdf_ros.eye_tracker.recordings import open_recording
from girsdf_ros.gaze_yolo.scorers.scorer import Sighting
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.frames import aligned_scenes
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import LabelledScene

REACTION_S = 0.7
"""After a prompt, gaze takes about this long to arrive; at most a third of a trial is left out."""
LEAST_FRAMES = 5


@dataclass
class Look:
    case: Case
    frames: list[tuple[AlignedGaze, list[Sighting]]] = field(default_factory=list)

    @property
    def is_grasp(self) -> bool:
        return self.case.trial.action is Action.GRASP

    def settled(self) -> list[tuple[AlignedGaze, list[Sighting], int]]:
        """The frames with fresh gaze once it has arrived, and the target's place in each list."""
        trial = self.case.trial
        start = trial.start + min(REACTION_S, (trial.end - trial.start) / 3)
        return [
            (aligned, objects, row)
            for aligned, objects in self.frames
            if aligned.info.time >= start and len(aligned.fresh())
            for row, item in enumerate(objects)
            if item.id == trial.object_id
        ]

    def misses_deg(self) -> Floats:
        """For each of those frames, the way from the gaze to the middle of the target."""
        return np.array(
            [
                (np.reshape(objects[row].box, (2, 2)).mean(axis=0) - aligned.fresh().xy[-1])
                / aligned.info.pixels(1)
                for aligned, objects, row in self.settled()
            ]
        )

    def shifted(self, offset_deg: Floats) -> "Look":
        def shift(aligned: AlignedGaze) -> AlignedGaze:
            xy = aligned.gaze.xy + offset_deg * aligned.info.pixels(1)
            return replace(aligned, gaze=Gaze(aligned.gaze.time, xy))

        return Look(self.case, [(shift(aligned), objects) for aligned, objects in self.frames])


def read_looks(settings: Settings, cases: Sequence[Case]) -> list[Look]:
    """`cases` are one recording's. Those with no target, or next to no gaze, are left out."""
    recording = open_recording(cases[0].path)
    looks = [Look(case) for case in cases if case.trial.action is not Action.NONE]
    uncorrected = replace(settings.eye_tracker, offset_x_deg=0.0, offset_y_deg=0.0)
    labelled = LabelledScene(Labels(recording).objects())
    for scene, aligned in aligned_scenes(recording, replace(settings, eye_tracker=uncorrected)):
        time = scene.info.time
        objects = [Sighting(item.id, item.label, item.box) for item in labelled.at(time)]
        for look in looks:
            if look.case.trial.start <= time < look.case.trial.end:
                look.frames.append((aligned, objects))
    return [look for look in looks if len(look.settled()) >= LEAST_FRAMES]
