"""The graph's five stages, run on every frame of a recording, without ROS.

Each stage is a generator that takes one item for each frame and yields one, with its own result
added. Training and calibration use the first two, and evaluation shares them between models.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from girsdf_ros.core.config.settings import (
    EyeTrackerSettings,
    FusionSettings,
    GazeAlignmentSettings,
    GazeMapSettings,
    Settings,
)
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.core.processes.parallel import read_ahead
from girsdf_ros.core.records import AlignedGaze, Gaze, GazeMap, Intention, Scene, ScoredObjects
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.intention.scoring import Model, open_model
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.source import Frame

FRAMES_AHEAD = 60
"""Detector runs come in bursts. About this many frames can be prepared during three of them."""
PIXELS_AHEAD = 70_000_000
"""Limits the memory of the frames that are prepared ahead to about 100 MB."""

Paired = tuple[Frame, Scene]
Aligned = tuple[Frame, Scene, AlignedGaze]
Mapped = tuple[Frame, Scene, GazeMap]
Scored = tuple[Frame, Scene, GazeMap, ScoredObjects]


@dataclass(frozen=True)
class Step:
    """What the graph made of one frame."""

    frame: Frame
    scene: Scene
    gaze_map: GazeMap
    scored: ScoredObjects
    intention: Intention


def run_recording(recording: Recording, settings: Settings) -> Iterator[Step]:
    settings = fit_to_models(settings)

    paired = pair_with_gaze(recording.steps(), settings.eye_tracker)
    aligned = align_gaze(paired, settings.gaze_alignment)
    mapped = map_gaze(aligned, settings.gaze_map)
    scored = score_objects(in_background(mapped), open_model(settings.gaze_yolo, realtime=False))
    yield from fuse(scored, settings.fusion)


def pair_with_gaze(
    frames: Iterable[tuple[Gaze, Frame]], settings: EyeTrackerSettings
) -> Iterator[Paired]:
    pairing = Pairing(settings)
    for gaze, frame in frames:
        pairing.add_gaze(gaze)
        yield frame, pairing.pair(frame, frame.time, live=False)


def align_gaze(frames: Iterable[Paired], settings: GazeAlignmentSettings) -> Iterator[Aligned]:
    alignment = GazeAlignment(settings)
    return ((frame, scene, alignment.step(scene)) for frame, scene in frames)


def map_gaze(frames: Iterable[Aligned], settings: GazeMapSettings) -> Iterator[Mapped]:
    mapper = GazeMapper(settings)
    return ((frame, scene, mapper.step(aligned)) for frame, scene, aligned in frames)


def score_objects(frames: Iterable[Mapped], model: Model) -> Iterator[Scored]:
    for frame, scene, gaze_map in frames:
        stop_if_signalled()
        yield frame, scene, gaze_map, model.step(scene, gaze_map)


def fuse(frames: Iterable[Scored], settings: FusionSettings) -> Iterator[Step]:
    fusion = Fusion(settings)
    for frame, scene, gaze_map, scored in frames:
        yield Step(frame, scene, gaze_map, scored, fusion.step(scored))


def in_background[Item](
    items: Iterator[Item], frame_of: Callable[[Any], Frame] = itemgetter(0)
) -> Iterator[Item]:
    """Makes the items on another thread, so that video is decoded while the model works.

    Without video the thread would cost more than it saves, so none is started.
    """
    for item in items:
        yield item
        if (picture := frame_of(item).picture) is not None:
            fitting = 1 + PIXELS_AHEAD // (picture.width * picture.height)
            yield from read_ahead(items, min(FRAMES_AHEAD, fitting))
