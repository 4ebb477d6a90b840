"""Runs an exported model on labelled trials the way that `girsdf run` does, and scores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from girsdf_ros.core.config.settings import FusionSettings, Settings
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.core.progress import with_progress
from girsdf_ros.core.records import ScoredObjects
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.detection import Picture, average_precision
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import Trace, intention_accuracy
from girsdf_ros.lab.training.selection import by_recording
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.recordings.labels import LabelledScene, TimedObjects, Trial
from girsdf_ros.sources.scaler import Scaler

SCORED_FROM_S = 0.8
PICTURE_PERIOD_S, LOWEST_SCORE = 0.5, 0.01
"""Average precision needs low-scoring boxes too, so some frames go through the network twice."""


@dataclass(frozen=True)
class Outputs:
    """What a trained Gaze-YOLO made of one recording, beside its labels."""

    frames: list[ScoredObjects]
    pictures: list[tuple[float, Picture]]
    scenes: list[TimedObjects]


def detector_outputs(cases: Sequence[Case], settings: Settings) -> dict[Path, Outputs]:
    """By recording. `settings.gaze_yolo.model` is a trained model."""
    jobs = by_recording(cases)
    results = map_in_processes(partial(_outputs, settings), list(jobs.items()))
    return dict(zip(jobs, with_progress(results, "Detecting", len(jobs)), strict=True))


def ap50(cases: Sequence[Case], outputs: Mapping[Path, Outputs]) -> float:
    pictures = (
        picture
        for case in cases
        for time, picture in outputs[case.path].pictures
        if case.trial.covers(time)
    )
    return average_precision(pictures, 0.5)


def frames_right(
    cases: Sequence[Case], outputs: Mapping[Path, Outputs], fusion: FusionSettings
) -> float:
    """The share of frames from `SCORED_FROM_S` into a trial that are right in object and action."""
    traces = []
    for path, trials in by_recording(cases).items():
        intentions = list(map(Fusion(fusion).step, outputs[path].frames))
        traces.append((Trace.of(intentions, outputs[path].scenes), trials))
    return intention_accuracy(traces, SCORED_FROM_S)


def _outputs(settings: Settings, job: tuple[Path, list[Trial]]) -> Outputs:
    recording, trials = open_recording(job[0]), job[1]
    network = GazeYoloNetwork(settings.gaze_yolo.model, settings.gaze_yolo.device)
    outputs = Outputs([], [], list(Labels(recording).objects()))
    labelled, scale, due = LabelledScene(outputs.scenes), Scaler(network.card.size), -float("inf")
    for step in run_recording(recording, settings):
        time, picture = step.frame.time, step.frame.picture
        if time >= trials[-1].end:
            break
        outputs.frames.append(step.scored)
        if picture is not None and time >= due:
            due, image = time + PICTURE_PERIOD_S, scale(picture)
            found = network(image, step.gaze_map.image, LOWEST_SCORE).detections
            found = replace(found, boxes=found.boxes * picture.width / image.shape[1])
            outputs.pictures.append((time, (found, labelled.at(time))))
    return outputs
