"""The steps of `girsdf label`, on one recording."""

import math
import shutil
from collections.abc import Callable, Iterable
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

from girsdf_ros.common.errors import UserError
from girsdf_ros.common.output import whole_or_nothing
from girsdf_ros.common.records import Action
from girsdf_ros.common.settings import Settings
from girsdf_ros.common.tables import Kind, has_column, read_chunks
from girsdf_ros.eye_tracker.recordings import Recording
from girsdf_ros.eye_tracker.recordings.labels import LabelledScene
from girsdf_ros.eye_tracker.stage import Scaler
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.writing import write_objects, write_trials
from girsdf_ros.lab.labelling.coco import CocoExport, CocoImport, picture_prefix
from girsdf_ros.lab.labelling.identity import Track, numbered_scenes
from girsdf_ros.lab.labelling.keyframes import spread
from girsdf_ros.lab.labelling.motion import Motion, aligned_frames
from girsdf_ros.lab.labelling.pictures import ContactSheet
from girsdf_ros.lab.labelling.prompts import join, read_prompts
from girsdf_ros.lab.labelling.proposals import propose
from girsdf_ros.pipeline import run_recording

SHEET = "contact-sheet.png"
Progress = Callable[[Iterable[Any], str, int | None], Iterable[Any]]


def propose_apart(settings: Settings, recording: Recording) -> list[str]:
    """For a process of its own: draws no progress bar, and returns what there is to say."""
    said: list[str] = []
    Labeller(recording, said.append, lambda frames, *_: frames).propose(settings)
    return said


class Labeller:
    """Making one reads and checks the recording's labels, and changes nothing."""

    def __init__(
        self, recording: Recording, say: Callable[[str], None], progress: Progress
    ) -> None:
        if recording.path.is_file() and not recording.path.with_name("metadata.yaml").exists():
            raise UserError(
                f"{recording.path} is a file, and labels go in a recording's folder. Give its "
                "folder, or move it to one of its own."
            )
        if next(recording.frames()).picture is None:
            raise UserError(f"{recording.path} has no video to label. Leave it out.")
        self.recording, self._say, self._progress = recording, say, progress
        self._labels = Labels(recording)
        self.folder = self._labels.folder
        self._objects = self.folder / "objects.csv"
        self._trials = self._labels.trials()
        self._prompts = read_prompts(self.folder)

    @property
    def has_boxes(self) -> bool:
        return self._objects.exists()

    def propose(self, settings: Settings) -> None:
        self._store(
            *propose(self._watch(run_recording(self.recording, settings))), "model-labelled"
        )

    def take(self, corrected: CocoImport, settings: Settings) -> None:
        motion = Motion.of(self._watch(aligned_frames(self.recording, settings)))
        keyframes = corrected.keyframes(self.recording, motion.size, len(motion.times))
        empty = sum(not boxes for boxes in keyframes.values())
        self._say(f"{corrected.path}: pictures {len(keyframes)}, of them showing nothing {empty}")
        self._store(spread(keyframes, motion), motion, "imported")

    def review(self, export: CocoExport | None, every_s: float) -> list[str]:
        """Joins prompts to boxes, and draws the result. Returns what does not fit."""
        scenes = list(self._labels.objects())
        added, problems = join(self._prompts, self._trials, scenes)
        if added:
            self._trials = sorted([*self._trials, *added], key=attrgetter("start"))
            write_trials(path := self._keep_copy(self.folder / "trials.csv"), self._trials)
            self._say(f"{path}: trials {len(self._trials)}, of them newly joined {len(added)}")

        origin, prefix = self._origin(), picture_prefix(self.recording)
        sheet, scene = ContactSheet(self.recording.frame_count), LabelledScene(iter(scenes))
        full_size, due = Scaler(), -math.inf
        for number, frame in enumerate(self._watch(self.recording.frames())):
            objects = scene.at(frame.time)
            sheet.offer(number, frame.picture, objects, f"{origin}, {self._moment(frame.time)}")
            if export is not None and frame.time >= due:
                export.add(prefix, number, full_size(frame.picture), objects)
                due = frame.time + every_s - 0.001
        sheet.write(self.folder / SHEET)
        if export is not None:
            export.origins.add(origin)
            # The protocol's objects are on offer in the tool even where the detector found none.
            for prompt in self._prompts:
                if prompt.label:
                    export.category(prompt.label)
        self._say(f"{self.folder / SHEET}: check the boxes and ids here")
        return problems

    def _store(self, tracks: list[Track], motion: Motion, origin: str) -> None:
        reserved = [trial.object_id for trial in self._trials]
        scenes = numbered_scenes(tracks, motion.times, list(self._labels.objects()), reserved)
        write_objects(self._keep_copy(self._objects), scenes, origin)
        self._say(f"{self._objects}: {origin}, objects {len(tracks)}, frames {len(scenes)}")

    def _keep_copy(self, path: Path) -> Path:
        if path.exists():
            copies = (path.with_suffix(f".old{number}.csv") for number in count(1))
            with whole_or_nothing(copy := next(c for c in copies if not c.exists())) as draft:
                shutil.copy2(path, draft)
            self._say(f"{copy}: the earlier {path.name}")
        return path

    def _origin(self) -> str:
        if not has_column(self._objects, "origin"):
            return "as supplied"
        chunks = read_chunks(self._objects, {"origin": Kind.TEXT})
        return " and ".join(sorted({cell for rows in chunks for cell in rows["origin"]} - {""}))

    def _moment(self, time: float) -> str:
        for trial in self._trials:
            if trial.covers(time):
                target = "" if trial.action == Action.NONE else f" #{trial.object_id}"
                return f"{time:.1f} s: {trial.action.name.lower()}{target}"
        return f"{time:.1f} s"

    def _watch(self, frames: Iterable[Any]) -> Iterable[Any]:
        return self._progress(frames, self.recording.name, self.recording.frame_count)
