"""Target at grasp when the default head's settings are chosen without the subject who is scored.

    python -m tools.cross_validate_head FOLDER

FOLDER holds labelled plain recordings without video.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import Trace
from girsdf_ros.sources.recordings import find_recordings
from girsdf_ros.sources.recordings.plain import PlainRecording
from girsdf_ros.sources.source import Frame

GRID = [
    {"gaze_yolo.gaze_error_deg": error, "gaze_yolo.recency_s": recency}
    for error, recency in product((2.0, 3.0, 4.0), (0.25, 0.5, 1.0))
]
LEAD_S = 2.5
"""The head has forgotten whatever is older, so the frames between grasps can be skipped."""


class EndsOfTrials(PlainRecording):
    def frames(self) -> Iterator[Frame]:
        ends = [trial.end for trial in Labels(self).trials()]
        return (f for f in super().frames() if any(0 < end - f.time < LEAD_S for end in ends))


def hits(path: Path) -> list[tuple[str | None, list[bool]]]:
    """For each trial, its subject and whether each of the grid's settings names its object."""
    recording = EndsOfTrials(path)
    labels = Labels(recording)
    traces = [
        Trace.of([step.intention for step in run_recording(recording, load_settings(settings))])
        for settings in GRID
    ]
    return [
        (labels.subject(), [trial.object_id in t.during(trial).object_id[-1:] for t in traces])
        for trial in labels.trials()
    ]


def main(folder: str) -> None:
    paths = [recording.path for recording in find_recordings(folder)]
    rows = [row for some in map_in_processes(hits, paths) for row in some]
    subjects, right = map(np.array, zip(*rows, strict=True))
    for settings, share in zip(GRID, right.mean(axis=0), strict=True):
        print(f"{share:.1%} {settings}")
    held_out = sum(
        right[subjects == subject, right[subjects != subject].sum(axis=0).argmax()].sum()
        for subject in set(subjects)
    )
    print(f"{held_out / len(right):.1%} of {len(right)} grasps, leaving one subject out at a time")


if __name__ == "__main__":
    main(sys.argv[1])
