"""The graph's stages, called one after the other on every frame of a recording, without ROS."""

from collections.abc import Iterator
from dataclasses import dataclass

from girsdf_ros.eye_tracker.recordings.recording import Recording
from girsdf_ros.eye_tracker.source import Frame
from girsdf_ros.eye_tracker.stage import Pairing
from girsdf_ros.fusion.stage import Fusion
from girsdf_ros.gaze_alignment.stage import GazeAlignment
from girsdf_ros.gaze_map.stage import GazeMapper
from girsdf_ros.gaze_yolo.stage import open_model
from girsdf_ros.model_card import fit_to_models
from girsdf_ros.records import GazeMap, Intention, ScoredObjects
from girsdf_ros.settings import Settings


@dataclass(frozen=True)
class Step:
    """What the graph made of one frame."""

    frame: Frame
    gaze_map: GazeMap
    scored: ScoredObjects
    intention: Intention


def run_recording(recording: Recording, settings: Settings) -> Iterator[Step]:
    settings = fit_to_models(settings)
    pairing = Pairing(settings.eye_tracker)
    alignment = GazeAlignment(settings.gaze_alignment)
    mapper = GazeMapper(settings.gaze_map)
    gaze_yolo = open_model(settings.gaze_yolo, realtime=False)
    fusion = Fusion(settings.fusion)
    for gaze, frame in recording.steps():
        pairing.add_gaze(gaze)
        scene = pairing.pair(frame, frame.time, live=False)
        gaze_map = mapper.step(alignment.step(scene))
        scored = gaze_yolo.step(scene, gaze_map)
        yield Step(frame, gaze_map, scored, fusion.step(scored))
