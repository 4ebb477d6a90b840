"""A recording as the graph's first two stages see it. They need no detector."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from girsdf_ros.core.config.settings import GAZE_HISTORY_S, Settings
from girsdf_ros.core.records import AlignedGaze, Scene
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import Trial


def aligned_scenes(
    recording: Recording, settings: Settings, trials: Sequence[Trial] = ()
) -> Iterator[tuple[Scene, AlignedGaze]]:
    """Given `trials` in time order, only their frames and those that lead up to them."""
    # Close-ups are for the detector alone.
    pairing = Pairing(replace(settings.eye_tracker, zoom=1.0))
    alignment, coming = GazeAlignment(settings.gaze_alignment), deque(trials)
    for gaze, frame in recording.steps():
        pairing.add_gaze(gaze)
        while coming and coming[0].end <= frame.time:
            coming.popleft()
        if trials and not coming:
            return
        if not trials or frame.time >= coming[0].start - GAZE_HISTORY_S:
            scene = pairing.pair(frame, frame.time, live=False)
            yield scene, alignment.step(scene)
