"""A recording as the graph's first two stages see it. They need no detector."""

from collections.abc import Iterator
from dataclasses import replace

from girsdf_ros.common.records import AlignedGaze, Scene
from girsdf_ros.common.settings import Settings
from girsdf_ros.eye_tracker.recordings import Recording
from girsdf_ros.eye_tracker.stage import Pairing
from girsdf_ros.gaze_alignment.stage import GazeAlignment


def aligned_scenes(recording: Recording, settings: Settings) -> Iterator[tuple[Scene, AlignedGaze]]:
    # Close-ups are for the detector alone.
    pairing = Pairing(replace(settings.eye_tracker, zoom=1.0))
    alignment = GazeAlignment(settings.gaze_alignment)
    for gaze, frame in recording.steps():
        pairing.add_gaze(gaze)
        scene = pairing.pair(frame, frame.time, live=False)
        yield scene, alignment.step(scene)
