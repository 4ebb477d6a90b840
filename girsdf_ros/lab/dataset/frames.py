"""A recording after the pipeline's first two stages, which need no detector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from girsdf_ros.core.config.settings import GAZE_HISTORY_S, Settings
from girsdf_ros.core.records import Gaze
from girsdf_ros.intention.pipeline import Aligned, align_gaze, pair_with_gaze
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import Trial
from girsdf_ros.sources.source import Frame


def aligned_scenes(
    recording: Recording, settings: Settings, trials: Sequence[Trial] = ()
) -> Iterator[Aligned]:
    """If `trials` are given, in time order, frames that none of them needs are skipped."""
    frames = _needed_for(trials, recording.steps()) if trials else recording.steps()
    # Only the detector uses close-ups.
    paired = pair_with_gaze(frames, replace(settings.eye_tracker, zoom=1.0))
    return align_gaze(paired, settings.gaze_alignment)


def _needed_for(
    trials: Sequence[Trial], frames: Iterator[tuple[Gaze, Frame]]
) -> Iterator[tuple[Gaze, Frame]]:
    """The frames in each trial and just before it. Skipped frames' gaze comes with the next one."""
    coming, skipped = iter(trials), Gaze()
    trial: Trial | None = next(coming)
    for gaze, frame in frames:
        while trial and trial.end <= frame.time:
            trial = next(coming, None)
        if trial is None:
            return
        if frame.time < trial.start - GAZE_HISTORY_S:
            skipped = (skipped + gaze).between(frame.time - GAZE_HISTORY_S, inf)
        else:
            yield skipped + gaze, frame
            skipped = Gaze()
