"""The labelled trials of some recordings, and the ways to split them into folds."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Action
from girsdf_ros.intention.labels import plain
from girsdf_ros.lab.dataset.labels import Labels, fingerprint
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import Trial
from girsdf_ros.sources.recordings.metadata import read_description

TRIAL_FOLDS = 5
UNNAMED_SUBJECT = "unnamed"
"""Recordings without a subject are treated as one person's, since they may be."""


@dataclass(frozen=True)
class Case:
    """A trial, with where it comes from and the label of its object."""

    path: Path
    recording: str
    subject: str
    trial: Trial
    label: str
    simulated: bool = False
    model_labelled: bool = False
    """Whether a detector drew the boxes."""


Folds = dict[str, list[Case]]
"""The cases that each fold holds out, by its name."""


def read_cases(recordings: Iterable[Recording]) -> list[Case]:
    # A recording that is given twice must not count twice, or be on both sides of a split.
    distinct = {recording.path.resolve(): recording for recording in recordings}
    names = Counter(recording.name for recording in distinct.values())
    cases = []
    spellings: dict[str, str] = {}
    for path, recording in distinct.items():
        labels = Labels(recording)
        if not (labels.folder / "trials.csv").exists():
            raise UserError(
                f"{labels.folder} has no trials.csv to score against. Add one with the columns "
                "start, end, object_id and action, or leave the recording out."
            )
        known = labels.names()
        name = recording.name if names[recording.name] == 1 else str(recording.path)
        subject = labels.subject() or UNNAMED_SUBJECT
        # p1 and P1 are one person, who must not be on both sides of a split.
        subject = spellings.setdefault(plain(normalize("NFKC", subject)), subject)
        simulated = (
            subject == "simulated" or read_description(labels.folder).get("simulated") is True
        )
        by_model = bool(known) and "model-labelled" in (labels.origins() or ())
        for trial in dict.fromkeys(labels.trials()):
            if trial.action is not Action.NONE and trial.object_id not in known:
                raise UserError(
                    f"The trial at {trial.start:g} s of {labels.folder} names object "
                    f"{trial.object_id}, which objects.csv lacks. Correct the id, or add its boxes."
                )
            label = known.get(trial.object_id, "")
            cases.append(Case(path, name, subject, trial, label, simulated, by_model))
    if not cases:
        raise UserError("There is no trial to score. Add rows to trials.csv.")
    return cases


def refuse_copies(recordings: Iterable[Recording]) -> None:
    """Refuses a backup or a converted bag, which would count twice and leak between folds."""
    first: dict[object, Path] = {}
    for recording in recordings:
        labels, path = Labels(recording), recording.path.resolve()
        key = labels.subject(), tuple(labels.trials()), fingerprint(recording)
        if (original := first.setdefault(key, path)) != path:
            raise UserError(f"{original} and {path} hold the same gaze and trials. Leave one out.")


def tell_actions_apart(cases: Iterable[Case]) -> bool:
    """Without both kinds of trial, always answering the one kind would score perfectly."""
    return {Action.GRASP, Action.VIEW} <= {case.trial.action for case in cases}


def by_subject(cases: Iterable[Case]) -> Folds:
    folds = defaultdict(list)
    for case in cases:
        folds[case.subject].append(case)
    return dict(sorted(folds.items()))


def refuse_unnamed(subjects: Folds) -> None:
    """Leaving one subject out needs every recording's subject."""
    if UNNAMED_SUBJECT in subjects:
        raise UserError(
            f"{subjects[UNNAMED_SUBJECT][0].path} names no subject, so one person could be on "
            "both sides of the split; add the subject to its recording.json, or use --split trial."
        )


def by_trial(cases: Sequence[Case]) -> Folds:
    """Deals each subject's repetitions of each task over the folds, as the paper does."""
    dealt = sorted(shuffled(cases), key=lambda case: (case.subject, case.trial.action, case.label))
    return {f"fold {n + 1}": dealt[n::TRIAL_FOLDS] for n in range(min(TRIAL_FOLDS, len(cases)))}


def shuffled(cases: Iterable[Case]) -> list[Case]:
    """Gives the same order each time, whatever the order of `cases`."""
    order = sorted(cases, key=lambda case: (case.recording, case.trial.start))
    random.Random(0).shuffle(order)
    return order


SPLITS = {"subject": by_subject, "trial": by_trial}
