"""Outcomes and labelled recordings whose right answers are known."""

import json
from pathlib import Path

import numpy as np

from girsdf_ros.core.records import Action, Intention
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.trace import Trace
from girsdf_ros.lab.evaluation.outcome import Outcome, Rules
from girsdf_ros.sources.recordings.labels import Trial
from girsdf_ros.sources.recordings.writing import write_trials
from test.scenes import APPLE, BOTTLE, CUP, NOTHING, TABLE, write_table_recording

LABELS = {0: "apple", 1: "bottle", 2: "cup", 3: "cup"}
FRAME_S = 0.1


def meaning(letter):
    """`-` is no target; a to d are objects 0 to 3, viewed, and in capitals to be grasped."""
    if letter == "-":
        return -1, Action.NONE
    return "abcd".index(letter.lower()), Action.GRASP if letter.isupper() else Action.VIEW


def outcome(truth, answers, rules=None, p_target=None, recording="r", **more):
    """A trial from 0 s, with a letter for each frame."""
    object_id, action = meaning(truth)
    trial = Trial(0.0, len(answers) * FRAME_S, object_id, action)
    intentions = [
        Intention(n * FRAME_S, meaning(letter)[0], action=meaning(letter)[1], p_target=p)
        for n, (letter, p) in enumerate(
            zip(answers, p_target or np.ones(len(answers)), strict=True)
        )
    ]
    case = Case(Path(recording), recording, "s", trial, LABELS.get(object_id, ""))
    return Outcome(case, rules or Rules(), Trace.of(intentions), LABELS, **more)


def write_labelled(folder, subject, script, objects=TABLE, **gaze_options):
    """`script` has, for each trial, where gaze is, for how long, and its object and action."""
    write_table_recording(folder, [(at, s) for at, s, *_ in script], objects, **gaze_options)
    ends = np.cumsum([seconds for _, seconds, *_ in script])
    trials = [
        Trial(end - seconds, end, *label)
        for end, (_, seconds, *label) in zip(ends, script, strict=True)
        if label
    ]
    write_trials(folder / "trials.csv", trials)
    about = {"width": 1088, "height": 1080, "subject": subject}
    (folder / "recording.json").write_text(json.dumps(about))
    return folder


SESSION = [
    (NOTHING, 1.0, -1, Action.NONE),
    (BOTTLE, 0.7, 7, Action.VIEW),
    (CUP, 4.0, 3, Action.GRASP),
    (APPLE, 0.7, 9, Action.VIEW),
    (NOTHING, 1.0, -1, Action.NONE),
]
