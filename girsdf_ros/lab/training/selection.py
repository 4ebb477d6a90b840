"""Which trials to learn from: checking their labels, and holding some of them out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from girsdf_ros.core.errors import UserError, misspelling_of, warn_once
from girsdf_ros.core.records import Action
from girsdf_ros.intention.labels import plain
from girsdf_ros.lab.dataset.cases import (
    Case,
    by_subject,
    by_trial,
    refuse_unnamed,
    shuffled,
    tell_actions_apart,
)
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sources.recordings import Recording, open_recording
from girsdf_ros.sources.recordings.labels import ROUNDING_S, LabelledScene, TimedObjects, Trial

SETTLED_S = 0.6
"""Until this time into a trial, the eyes are still moving to its object, so its label is unused."""
MAX_FAULTS_SHOWN = 8


def check_labels(recordings: Iterable[Recording]) -> None:
    """Reports the faults of all the recordings together, so that they can be fixed in one go."""
    faults = [f"{item.path}: {fault}" for item in recordings for fault in _faults(item)]
    if faults:
        shown, rest = " ".join(faults[:MAX_FAULTS_SHOWN]), faults[MAX_FAULTS_SHOWN:]
        more = f" There are {len(rest)} more." if rest else ""
        raise UserError(f"The labels are not fit to train on. {shown}{more}")


def _faults(recording: Recording) -> Iterator[str]:
    labels = Labels(recording)
    frame = next(recording.frames(), None)
    if frame is None or frame.picture is None:
        yield "it has no video; leave it out."
        return
    trials, scenes = list(dict.fromkeys(labels.trials())), list(labels.objects())
    if not trials:
        yield "it has no trials; add trials.csv."
    if not any(objects for _, objects in scenes):
        yield "it has no boxes; make objects.csv with `girsdf label`."
        return

    for first, second in pairwise(trials):
        if second.start < first.end - ROUNDING_S:
            yield f"the trials at {first.start:g} s and {second.start:g} s overlap; correct one."
    for trial in trials:
        if trial.action is not Action.NONE and not _has_box(scenes, trial):
            yield (
                f"object {trial.object_id} has no box during its trial at {trial.start:g} s; "
                "correct the id, or add its boxes."
            )
    names, outside = defaultdict(set), set()
    for item in (item for _, objects in scenes for item in objects):
        names[item.id].add(plain(item.label))
        if item.box[0] >= frame.camera.width or item.box[1] >= frame.camera.height:
            outside.add(item.id)
    for object_id, given in names.items():
        if "" in given:
            yield f"object {object_id} has no label; name it."
        elif len(given) > 1:
            yield f"object {object_id} is both {' and '.join(sorted(given))}; give it one label."
    if outside:
        yield f"object {min(outside)} lies outside the picture; give boxes in the video's pixels."


def _has_box(scenes: list[TimedObjects], trial: Trial) -> bool:
    during = [objects for time, objects in scenes if trial.start < time < trial.end]
    during.append(LabelledScene(scenes).at(trial.start))
    return any(item.id == trial.object_id for objects in during for item in objects)


def hold_out(cases: Sequence[Case], split: str) -> tuple[list[Case], list[Case]]:
    """The trials to train on, and a fifth held out. `split` is subject, trial or auto."""
    subjects = by_subject(cases)
    if split == "auto":
        split = "subject" if len(subjects) > 1 else "trial"
    if split == "trial":
        held_out = next(iter(by_trial(cases).values()))
    elif len(subjects) < 2:
        raise UserError("One subject cannot be split by subject; add another, or --split trial.")
    else:
        refuse_unnamed(subjects)
        order = list(dict.fromkeys(case.subject for case in shuffled(cases)))
        chosen = order[: max(1, round(len(order) / 5))]
        held_out = [case for case in cases if case.subject in chosen]
    apart = set(held_out)
    training = [case for case in cases if case not in apart]
    if not tell_actions_apart(training):
        raise UserError(
            f"With {len(held_out)} of {len(cases)} trials held out, those left to learn from do "
            "not include both a grasp and a view; record more trials of each."
        )
    return training, held_out


def by_recording(cases: Iterable[Case]) -> dict[Path, list[Trial]]:
    """Each recording's trials, sorted so that the order on the command line does not matter."""
    trials = defaultdict(list)
    for case in sorted(cases, key=lambda case: (case.path, case.trial.start)):
        trials[case.path].append(case.trial)
    return dict(trials)


def class_names(cases: Iterable[Case]) -> tuple[str, ...]:
    """`Cup` and `cup` are one class, under the spelling that most objects have."""
    spellings: Counter[str] = Counter()
    for path in by_recording(cases):
        spellings.update(label for _, label in sorted(Labels(open_recording(path)).names().items()))
    names = {plain(label): label for label, _ in reversed(spellings.most_common())}
    rarest_first = list(names)
    for rank, name in enumerate(rarest_first):
        if meant := misspelling_of(name, rarest_first[rank + 1 :]):
            warn_once(f"objects.csv has {name!r}, a class of its own. Did you mean {meant}?")
    return tuple(names[key] for key in sorted(names))
