"""One simulated trial, from its seed to a plain recording."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Action, Floats
from girsdf_ros.sim.ground_truth import write_boxes, write_gaze
from girsdf_ros.sim.table.layout import Placed, lay_table
from girsdf_ros.sim.table.painter import paint
from girsdf_ros.sim.table.video import FRAME_RATE_HZ, film, write_video
from girsdf_ros.sim.wearer import behaviour
from girsdf_ros.sim.wearer.eyes import head_at
from girsdf_ros.sources.recordings.labels import Trial
from girsdf_ros.sources.recordings.writing import write_subject, write_trials

FRAME_TIMES = np.arange(round(behaviour.DURATION_S * FRAME_RATE_HZ)) / FRAME_RATE_HZ
# Each has its own random stream, so that only gaze can depend on the label.
SUBJECT, ORDER, LAYOUT, LOOK, HEAD, TARGET, EYES, TRACKER = range(8)


@dataclass(frozen=True)
class Performance:
    table: list[Placed]
    head_deg: Floats
    gaze_px: Floats
    trial: Trial


@dataclass(frozen=True)
class SimulatedTrial:
    seed: int
    subject: int
    number: int

    @property
    def subject_name(self) -> str:
        return f"sim{self.seed}-s{self.subject:02}"

    @property
    def name(self) -> str:
        return f"{self.subject_name}-t{self.number:03}"

    @property
    def action(self) -> Action:
        """Every five trials are a shuffled grasp, view and none, then a shuffled grasp and view."""
        block, place = divmod(self.number, 5)
        rng, actions = self._rng(ORDER, block), [Action.GRASP, Action.VIEW, Action.NONE]
        return actions[[*rng.permutation(3), *rng.permutation(2)][place]]

    def perform(self, action: Action) -> Performance:
        subject = behaviour.Subject.draw(self._rng(SUBJECT, 0))
        table = lay_table(self._rng(LAYOUT, self.number))
        head = behaviour.move_head(self._rng(HEAD, self.number))
        target = table[self._rng(TARGET, self.number).integers(len(table))]
        eyes = behaviour.move_eyes(subject, table, target, action, self._rng(EYES, self.number))
        gaze = behaviour.track(subject, eyes, head, self._rng(TRACKER, self.number))
        object_id = -1 if action == Action.NONE else target.object_id
        return Performance(table, head, gaze, Trial(0.0, behaviour.DURATION_S, object_id, action))

    def write(self, out: Path) -> None:
        done = self.perform(self.action)
        heads = head_at(FRAME_TIMES, done.head_deg)
        still = paint(done.table, self._rng(LOOK, self.number))
        with whole_or_nothing(out / self.name) as folder:
            folder.mkdir()
            write_video(folder / "scene.mp4", film(still, heads), "ultrafast", crf=25)
            write_gaze(folder / "gaze.csv", behaviour.GAZE_TIMES, done.gaze_px)
            write_boxes(folder / "objects.csv", done.table, FRAME_TIMES, heads)
            write_trials(folder / "trials.csv", [done.trial])
            write_subject(folder, self.subject_name, simulated=True)

    def _rng(self, stream: int, number: int) -> np.random.Generator:
        key = (self.subject, stream, number)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))
