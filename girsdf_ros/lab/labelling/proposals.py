"""Turns what the pipeline found into labels."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from girsdf_ros.core.records import Box
from girsdf_ros.intention.finder import OFFLINE_DELAY_S
from girsdf_ros.intention.pipeline import Step
from girsdf_ros.lab.labelling.identity import Track, merge_sightings
from girsdf_ros.lab.labelling.motion import Motion

SLACK_S = 0.04
"""The delay ends on a frame, so it may be up to a frame longer."""


def propose(steps: Iterable[Step]) -> tuple[list[Track], Motion]:
    motion = Motion()
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    runs: dict[int, list[dict[int, Box]]] = defaultdict(list)
    for frame, step in enumerate(steps):
        motion.add(step.gaze_map.aligned)
        for item in step.scored.objects:
            votes[item.id][item.label] += 1
            if not runs[item.id] or frame - 1 not in runs[item.id][-1]:
                runs[item.id].append({})
            runs[item.id][-1][frame] = item.box

    sightings = [Track(votes[key].most_common(1)[0][0], run) for key in runs for run in runs[key]]
    tracks = merge_sightings(sightings, motion)
    for track in tracks:
        _backdate(track, motion)
    return tracks, motion


def _backdate(track: Track, motion: Motion) -> None:
    """The pipeline shows an object some frames after the one in which it was detected."""
    for start in [frame for frame in track.boxes if frame - 1 not in track.boxes]:
        detected = bisect_left(motion.times, motion.times[start] - OFFLINE_DELAY_S - SLACK_S)
        carried = motion.carry(np.array(track.boxes[start]), start, detected)[::-1, 0]
        for frame, box in motion.in_view(carried, detected).items():
            track.boxes.setdefault(frame, box)
