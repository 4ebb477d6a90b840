"""The graph's stages, called one after the other on every frame of a recording, without ROS."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.core.processes.parallel import read_ahead
from girsdf_ros.core.records import GazeMap, Intention, Scene, ScoredObjects
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.intention.scoring import GazeYolo, open_model
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.source import Frame

Stage = TypeVar("Stage")
NODES = ("eye_tracker", "gaze_alignment", "gaze_map", "gaze_yolo")
FRAMES_AHEAD = 60
"""About as many as can be prepared during three runs of the detector, which come in bursts."""
PIXELS_AHEAD = 70_000_000
"""Fewer frames wait if they are large; this is about 100 MB of them."""
Mapped = tuple[Frame, list[Scene], list[GazeMap]]


@dataclass(frozen=True)
class Step:
    """What the graph made of one frame."""

    frame: Frame
    gaze_map: GazeMap
    scored: ScoredObjects
    intention: Intention
    scene: Scene


def run_recording(recording: Recording, settings: Settings) -> Iterator[Step]:
    for steps in run_side_by_side(recording, [fit_to_models(settings)]):
        yield from steps


def run_side_by_side(
    recording: Recording, variants: Sequence[Settings], sightings: Path | None = None
) -> Iterator[list[Step]]:
    """Each frame, for each of some settings that have been through `fit_to_models`.

    A stage runs once for all that agree on it and on everything before it. With `sightings`, so
    does the detector, on which they must agree; that file keeps what it found for a later pass.
    """
    models = _shared(variants, "gaze_yolo", lambda s: open_model(s.gaze_yolo, realtime=False))
    fusions = [Fusion(settings.fusion) for settings in variants]
    sharing = [model for model in models if isinstance(model, GazeYolo)]

    for frame, scenes, maps in _mapped_ahead(recording, variants):
        stop_if_signalled()
        if sightings and sharing and frame.picture is not None:
            from girsdf_ros.intention.objects.shared_finder import SharedFinder

            finder = SharedFinder(variants[models.index(sharing[0])].gaze_yolo, sightings)
            while sharing:
                sharing.pop().finder = finder
        scored = _step_once(models, scenes, maps)
        intentions = map(Fusion.step, fusions, scored)
        yield [Step(frame, *made) for made in zip(maps, scored, intentions, scenes, strict=True)]


def _mapped_ahead(recording: Recording, variants: Sequence[Settings]) -> Iterator[Mapped]:
    """Video is decoded and aligned while the model works. Without video, a thread only costs."""
    frames = _mapped(recording, variants)
    for mapped in frames:
        yield mapped
        if (picture := mapped[0].picture) is not None:
            fitting = 1 + PIXELS_AHEAD // (picture.width * picture.height)
            yield from read_ahead(frames, min(FRAMES_AHEAD, fitting))


def _mapped(recording: Recording, variants: Sequence[Settings]) -> Iterator[Mapped]:
    pairings = _shared(variants, "eye_tracker", lambda s: Pairing(s.eye_tracker))
    alignments = _shared(variants, "gaze_alignment", lambda s: GazeAlignment(s.gaze_alignment))
    mappers = _shared(variants, "gaze_map", lambda s: GazeMapper(s.gaze_map))
    for gaze, frame in recording.steps():
        paired: dict[Pairing, Scene] = {}
        for pairing in dict.fromkeys(pairings):
            pairing.add_gaze(gaze)
            paired[pairing] = pairing.pair(frame, frame.time, live=False)
        scenes = [paired[pairing] for pairing in pairings]
        yield frame, scenes, _step_once(mappers, _step_once(alignments, scenes))


def _shared(
    variants: Sequence[Settings], node: str, make: Callable[[Settings], Stage]
) -> list[Stage]:
    so_far = attrgetter(*NODES[: NODES.index(node) + 1])
    distinct = {so_far(settings): settings for settings in variants}
    stages = {key: make(settings) for key, settings in distinct.items()}
    return [stages[so_far(settings)] for settings in variants]


def _step_once(stages: Sequence[Any], *inputs: Sequence[object]) -> list[Any]:
    distinct = dict(zip(stages, zip(*inputs, strict=True), strict=True))
    outputs = {stage: stage.step(*arguments) for stage, arguments in distinct.items()}
    return [outputs[stage] for stage in stages]
