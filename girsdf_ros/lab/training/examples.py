"""Labelled frames, made once by the graph's own stages and kept compactly."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.geometry import warp_boxes
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.core.progress import with_progress
from girsdf_ros.core.records import Action, Floats, Pixels, SceneObject
from girsdf_ros.intention.labels import plain
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.frames import aligned_scenes
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.training.selection import SETTLED_S, by_recording
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.recordings.labels import LabelledScene, Trial

PERIOD_S = 0.1
"""Frames closer together than this are too alike to be worth training on."""
JPEG_QUALITY = 92


@dataclass(frozen=True)
class Example:
    """One frame. Lengths are in the pixels of its picture, which is at the network's size."""

    jpeg: Pixels
    boxes: Floats
    labels: Sequence[str]
    gaze: Floats
    """The tracked samples of the window, aligned; the map is drawn after augmentation."""
    gaze_rate_hz: float
    focal_px: float
    target: int
    """Its row in `boxes`, or -1."""
    action: Action | None
    """None where the intention is not known, and only the boxes are learnt."""

    def picture(self) -> Pixels:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR), dtype=np.uint8)


def prepare(cases: Sequence[Case], settings: Settings, folder: Path) -> list[Example]:
    """Recordings that were prepared into `folder` before, and have not changed, are only read."""
    jobs = [
        (path, trials, folder / f"{input_key(path, trials, settings)}.npz")
        for path, trials in by_recording(cases).items()
    ]
    missing = [job for job in jobs if not job[2].exists()]
    written = map_in_processes(partial(_write, settings), missing)
    for _ in with_progress(written, "Preparing", len(missing)):
        pass
    return [example for _, _, file in jobs for example in _read(file)]


def input_key(path: Path, trials: Sequence[Trial], settings: Settings) -> str:
    """Changes with anything that a recording's examples depend on."""
    folder = path if path.is_dir() else path.parent
    files = [path, folder / "objects.csv"] if path.is_file() else sorted(path.iterdir())
    stamps = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()]
    stages = settings.eye_tracker, settings.gaze_alignment
    return hashlib.sha256(repr((stamps, trials, stages)).encode()).hexdigest()[:24]


def examples_of(path: Path, trials: Sequence[Trial], settings: Settings) -> Iterator[Example]:
    recording = open_recording(path)
    labelled = LabelledScene(Labels(recording).objects())
    objects: tuple[SceneObject, ...] = ()
    boxes, previous, due, unseen = np.empty((0, 4)), 0.0, -np.inf, set(trials)
    for _, scene, aligned in aligned_scenes(recording, settings):
        if (time := scene.info.time) >= trials[-1].end:
            break
        if (present := labelled.at(time)) is objects:
            # Labels may be sparser than frames, and the head moves meanwhile.
            boxes = warp_boxes(boxes, aligned.motion.since(previous))
        else:
            objects, boxes = present, np.array([item.box for item in present]).reshape(-1, 4)
        previous = time

        trial = next((t for t in trials if t.covers(time)), None)
        if trial is None or scene.image is None or (time < due and trial not in unseen):
            continue
        due = time + 0.95 * PERIOD_S
        unseen.discard(trial)
        target = next((row for row, item in enumerate(objects) if item.id == trial.object_id), -1)
        settled = time - trial.start >= min(SETTLED_S, (trial.end - trial.start) / 2)
        known = settled and (target >= 0 or trial.action is Action.NONE)
        scale = scene.image.shape[1] / scene.info.width
        yield Example(
            cv2.imencode(".jpg", scene.image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1],
            boxes * scale,
            [plain(item.label) for item in objects],
            (aligned.gaze.tracked().xy + 0.5) * scale - 0.5,
            aligned.gaze_rate_hz,
            scene.info.focal_px * scale,
            target,
            trial.action if known else None,
        )
    if unseen:
        raise UserError(
            f"The trial at {min(trial.start for trial in unseen):g} s of {path} is outside its "
            "video; give times as `girsdf run` does."
        )


def _write(settings: Settings, job: tuple[Path, list[Trial], Path]) -> None:
    path, trials, file = job
    arrays: dict[str, Any] = {}
    rest = []
    for index, example in enumerate(examples_of(path, trials, settings)):
        values = dict(vars(example))
        arrays |= {f"{name}{index}": values.pop(name) for name in ("jpeg", "boxes", "gaze")}
        rest.append(values)
    with whole_or_nothing(file) as draft:
        np.savez(draft, rest=np.array(json.dumps(rest)), **arrays)


def _read(file: Path) -> Iterator[Example]:
    with np.load(file) as arrays:
        for index, values in enumerate(json.loads(arrays["rest"].item())):
            values |= {name: arrays[f"{name}{index}"] for name in ("jpeg", "boxes", "gaze")}
            action = values.pop("action")
            yield Example(**values, action=None if action is None else Action(action))
