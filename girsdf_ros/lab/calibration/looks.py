"""The prompted looks of a labelled recording, as the graph's stages see them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.records import Action, AlignedGaze, Floats, Gaze, SceneObject
from girsdf_ros.intention.scorers.scorer import Sighting
from girsdf_ros.lab.dataset.cases import Case, shuffled
from girsdf_ros.lab.dataset.frames import aligned_scenes
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import LabelledScene

REACTION_S = 0.7
"""This much is skipped after a prompt, while gaze arrives; but at most a third of the trial."""
LEAST_FRAMES = 5
MOST_LOOKS = 100
"""This limits memory, since every frame of each look is kept. It is ample for six values."""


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
        """For each of those frames, the vector from the gaze to the middle of the target."""
        return np.array(
            [
                (np.reshape(objects[row].box, (2, 2)).mean(axis=0) - aligned.fresh().xy[-1])
                / aligned.info.pixels(1)
                for aligned, objects, row in self.settled()
            ]
        )

    def shift(self, offset_deg: Floats) -> None:
        for number, (aligned, objects) in enumerate(self.frames):
            xy = aligned.gaze.xy + offset_deg * aligned.info.pixels(1)
            self.frames[number] = replace(aligned, gaze=Gaze(aligned.gaze.time, xy)), objects


def chosen_cases(cases: Sequence[Case]) -> list[Case]:
    """The cases that have a target, or a sample of them if there are too many."""
    aimed = [case for case in cases if case.trial.action is not Action.NONE]
    sample = set(shuffled(aimed)[:MOST_LOOKS])
    return [case for case in aimed if case in sample]


def read_looks(settings: Settings, job: tuple[Recording, Sequence[Case]]) -> list[Look]:
    """The looks of one recording's cases, in time order. Any with almost no gaze are left out."""
    recording, looks = job[0], [Look(case) for case in job[1]]
    uncorrected = replace(settings.eye_tracker, offset_x_deg=0.0, offset_y_deg=0.0)
    settings = replace(settings, eye_tracker=uncorrected)
    labelled = None if recording.object_table else LabelledScene(Labels(recording).objects())
    trials = [look.case.trial for look in looks]
    objects: tuple[SceneObject, ...] = ()
    sightings: list[Sighting] = []
    for _, scene, aligned in aligned_scenes(recording, settings, trials):
        time = scene.info.time
        if during := [look for look in looks if look.case.trial.covers(time)]:
            if (present := labelled.at(time) if labelled else scene.objects) != objects:
                objects, sightings = present, [Sighting(o.id, o.label, o.box) for o in present]
            for look in during:
                look.frames.append((aligned, sightings))
    return [look for look in looks if len(look.settled()) >= LEAST_FRAMES]
