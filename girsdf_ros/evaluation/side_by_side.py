"""The stages of `pipeline.run_recording`, for several settings at once.

A stage runs once for all the settings that agree on it and on everything before it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from girsdf_ros.eye_tracker.recordings import Recording
from girsdf_ros.eye_tracker.stage import Pairing
from girsdf_ros.fusion.stage import Fusion
from girsdf_ros.gaze_alignment.stage import GazeAlignment
from girsdf_ros.gaze_map.stage import GazeMapper
from girsdf_ros.gaze_yolo.stage import GazeYolo, open_model
from girsdf_ros.records import GazeMap, Intention, Scene, ScoredObjects
from girsdf_ros.settings import Settings

Stage = TypeVar("Stage")
NODES = ("eye_tracker", "gaze_alignment", "gaze_map", "gaze_yolo", "fusion")


@dataclass(frozen=True)
class Seen:
    scene: Scene
    gaze_map: GazeMap
    scored: ScoredObjects
    intention: Intention


def run_side_by_side(
    recording: Recording, variants: Sequence[Settings], sightings: Path
) -> Iterator[list[Seen]]:
    """Each frame, for each variant. They must agree on how the detector is set.

    What it finds is kept in the file `sightings`, so that a later pass need not run it again.
    """
    pairings = _shared(variants, "eye_tracker", lambda s: Pairing(s.eye_tracker))
    alignments = _shared(variants, "gaze_alignment", lambda s: GazeAlignment(s.gaze_alignment))
    mappers = _shared(variants, "gaze_map", lambda s: GazeMapper(s.gaze_map))
    scorers = _shared(variants, "gaze_yolo", lambda s: open_model(s.gaze_yolo, realtime=False))
    fusions = [Fusion(settings.fusion) for settings in variants]
    with_detector = [stage for stage in scorers if isinstance(stage, GazeYolo)]

    for gaze, frame in recording.steps():
        if with_detector and frame.picture is not None:
            from girsdf_ros.evaluation.shared_finder import SharedFinder

            finder = SharedFinder(variants[scorers.index(with_detector[0])].gaze_yolo, sightings)
            while with_detector:
                with_detector.pop().finder = finder
        scenes: dict[Pairing, Scene] = {}
        for pairing in dict.fromkeys(pairings):
            pairing.add_gaze(gaze)
            scenes[pairing] = pairing.pair(frame, frame.time, live=False)
        paired = [scenes[pairing] for pairing in pairings]
        aligned = _step_once(alignments, paired)
        maps = _step_once(mappers, aligned)
        scored = _step_once(scorers, paired, maps)
        yield list(map(Seen, paired, maps, scored, map(Fusion.step, fusions, scored)))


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
