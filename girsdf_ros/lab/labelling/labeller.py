"""The steps of `girsdf label`, on one recording."""

import math
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Any

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.progress import with_progress
from girsdf_ros.core.records import Action
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.labelling.coco import CocoImport, Corrections, Picture, picture_name
from girsdf_ros.lab.labelling.identity import Track, numbered_scenes
from girsdf_ros.lab.labelling.keyframes import spread
from girsdf_ros.lab.labelling.motion import Motion, aligned_frames
from girsdf_ros.lab.labelling.pictures import ContactSheet, write_picture
from girsdf_ros.lab.labelling.prompts import join, read_prompts
from girsdf_ros.lab.labelling.proposals import propose
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import LabelledScene, TimedObjects
from girsdf_ros.sources.recordings.writing import write_objects, write_trials
from girsdf_ros.sources.scaler import Scaler

SHEET = "contact-sheet.png"


@dataclass(frozen=True)
class Request:
    settings: Settings
    again: bool
    pictures: Path | None
    """The folder to export pictures to, if any."""
    every_s: float
    show_progress: bool


@dataclass
class Report:
    said: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """The trials and prompts that do not fit the boxes."""
    pictures: list[Picture] = field(default_factory=list)
    origin: str = ""


class Labeller:
    """The constructor only reads and checks the labels. `label` writes them."""

    def __init__(self, recording: Recording, request: Request, imported: CocoImport | None) -> None:
        if recording.path.is_file() and not recording.path.with_name("metadata.yaml").exists():
            raise UserError(
                f"{recording.path} is a file, and labels go in a recording's folder. Give its "
                "folder, or move it to one of its own."
            )
        if next(recording.frames()).picture is None:
            raise UserError(f"{recording.path} has no video to label. Leave it out.")
        self._recording, self._request, self._report = recording, request, Report()
        self._labels = Labels(recording)
        self._folder = self._labels.folder
        self._objects = self._folder / "objects.csv"
        self._trials = self._labels.trials()
        self.prompts = read_prompts(self._folder)
        self._corrections = imported.of(recording) if imported else None

    def label(self) -> Report:
        if self._corrections:
            self._import(self._corrections)
        elif self._request.again or not self._objects.exists():
            steps = run_recording(self._recording, self._request.settings)
            self._store(*propose(self._with_progress(steps)), "model-labelled")
        else:
            self._say(f"{self._objects}: kept as it is; --again proposes new boxes")
        scenes = list(self._labels.objects())
        self._join(scenes)
        self._draw(LabelledScene(scenes))
        return self._report

    def _import(self, corrected: Corrections) -> None:
        frames = aligned_frames(self._recording, self._request.settings)
        motion = Motion.of(self._with_progress(frames))
        keyframes = corrected.keyframes(motion.size, len(motion.times))
        empty = sum(not boxes for boxes in keyframes.values())
        self._say(f"{corrected.path}: pictures {len(keyframes)}, of them showing nothing {empty}")
        self._store(spread(keyframes, motion), motion, "imported")

    def _join(self, scenes: list[TimedObjects]) -> None:
        added, problems = join(self.prompts, self._trials, scenes)
        self._report.problems = [f"{self._folder}: {problem}" for problem in problems]
        if added:
            self._trials = sorted([*self._trials, *added], key=attrgetter("start"))
            write_trials(path := self._keep_copy(self._folder / "trials.csv"), self._trials)
            self._say(f"{path}: trials {len(self._trials)}, of them newly joined {len(added)}")

    def _draw(self, scene: LabelledScene) -> None:
        """Writes the contact sheet, and any pictures to export."""
        origins = self._labels.origins()
        origin = "as supplied" if origins is None else " and ".join(sorted(origins))
        self._report.origin = origin
        sheet, export = ContactSheet(self._recording.frame_count), self._request.pictures
        name, full_size, due = picture_name(self._recording), Scaler(), -math.inf
        for number, frame in enumerate(self._with_progress(self._recording.frames())):
            objects = scene.at(frame.time)
            if sheet.wants(number, objects):
                sheet.add(frame.picture, objects, f"{origin}, {self._moment(frame.time)}")
            if export and frame.time >= due:
                write_picture(path := export / name.format(number), full_size(frame.picture))
                size = frame.picture.width, frame.picture.height
                self._report.pictures.append(Picture(path.name, *size, objects))
                due = frame.time + self._request.every_s - 0.001
        sheet.write(self._folder / SHEET)
        self._say(f"{self._folder / SHEET}: check the boxes and ids here")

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

    def _moment(self, time: float) -> str:
        for trial in self._trials:
            if trial.covers(time):
                target = "" if trial.action == Action.NONE else f" #{trial.object_id}"
                return f"{time:.1f} s: {trial.action.name.lower()}{target}"
        return f"{time:.1f} s"

    def _say(self, line: str) -> None:
        self._report.said.append(line)

    def _with_progress(self, frames: Iterable[Any]) -> Iterable[Any]:
        if not self._request.show_progress:
            return frames
        return with_progress(frames, self._recording.name, self._recording.frame_count)
