"""Cross-validation: each fold is scored with what was fitted without it."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from girsdf_ros.errors import UserError
from girsdf_ros.evaluation import dataset
from girsdf_ros.evaluation.dataset import Case
from girsdf_ros.evaluation.entries import FITTED_EMD, Entry, Loader
from girsdf_ros.evaluation.fitting import Fitting
from girsdf_ros.evaluation.outcome import Outcome, Rules
from girsdf_ros.evaluation.scoring import Progress, Scoring
from girsdf_ros.model_card import RECURRENT
from girsdf_ros.settings import Settings

PERCENTS = (5, 10, 20, 40, 70, 100)


@dataclass(frozen=True)
class Series:
    entry: Entry
    split: str
    amount: int | None = None
    """On a curve of III-G, the percentage of the trials, or the number of subjects, trained on."""


@dataclass(frozen=True)
class Results:
    cases: Sequence[Case]
    rules: Rules
    entries: Sequence[Entry]
    splits: Sequence[str]
    """Figures over all trials come from the first."""
    folds: dict[Series, dict[str, list[Outcome]]]
    thresholds: dict[Entry, Settings]
    """GazeEMD fitted to all the cases, for use on others."""

    def outcomes(self, entry: Entry) -> list[Outcome]:
        return [o for fold in self.folds[Series(entry, self.splits[0])].values() for o in fold]


@dataclass(frozen=True)
class Plan:
    entries: Sequence[Entry]
    load: Loader
    splits: Sequence[str] = tuple(dataset.SPLITS)
    from_s: float = 0.0
    curves: bool = False
    epochs: int | None = None


def run_experiment(cases: Sequence[Case], plan: Plan, progress: Progress) -> Results:
    rules = Rules(plan.from_s, dataset.tell_actions_apart(cases))
    unfitted = {entry: entry.settings(plan.load) for entry in plan.entries}
    folds = {split: dataset.SPLITS[split](cases) for split in plan.splits}
    if any(entry.is_fitted for entry in plan.entries):
        folds = {split: held_out for split, held_out in folds.items() if len(held_out) > 1}
        if not folds:
            raise UserError(
                f"There is only one {plan.splits[-1]}, so nothing is left to fit on when it is "
                "held out. Add recordings, each with its subject in recording.json."
            )

    with tempfile.TemporaryDirectory(prefix="girsdf-evaluate-") as scratch:
        score = Scoring(cases, rules, Path(scratch), progress)
        fitting = Fitting(cases, plan.entries, plan.load, Path(scratch), plan.epochs)
        first = [e for e in plan.entries if e.model == FITTED_EMD or not e.is_fitted]
        scored = score({unfitted[entry]: cases for entry in first})

        slots = [
            (Series(entry, split, amount), name, held_out, training, part)
            for entry in plan.entries
            for split in folds
            for name, held_out in folds[split].items()
            for training in [_without(cases, held_out) if entry.is_fitted else []]
            for amount, part in _amounts(training, split, plan.curves and entry.fusion in RECURRENT)
        ]
        chosen, wanted = [], defaultdict[Settings, list[Case]](list)
        for series, _, held_out, training, part in progress(slots, "Fitting", len(slots)):
            settings = unfitted[series.entry]
            if series.entry.is_fitted:
                settings = fitting.fit(series.entry, training, part, scored)
                wanted[settings] += held_out
            chosen.append(settings)
        thresholds = {
            entry: fitting.fit(entry, cases, cases, scored)
            for entry in plan.entries
            if entry.model == FITTED_EMD
        }
        for settings, outcomes in score(wanted).items():
            scored.setdefault(settings, {}).update(outcomes)

    results: defaultdict[Series, dict[str, list[Outcome]]] = defaultdict(dict)
    for (series, name, held_out, *_), settings in zip(slots, chosen, strict=True):
        results[series][name] = [scored[settings][case] for case in held_out]
    return Results(cases, rules, plan.entries, list(folds), dict(results), thresholds)


def _without(cases: Sequence[Case], held_out: Sequence[Case]) -> list[Case]:
    excluded = set(held_out)
    return [case for case in cases if case not in excluded]


def _amounts(
    training: list[Case], split: str, curve: bool
) -> Iterator[tuple[int | None, list[Case]]]:
    """All of the training cases and, for a curve, growing parts of them."""
    yield None, training
    if not curve:
        return
    order = dataset.shuffled(training)
    if split == "trial":
        for percent in PERCENTS:
            yield percent, order[: math.ceil(len(order) * percent / 100)]
        return
    subjects = list(dict.fromkeys(case.subject for case in order))
    doubling = {2**power for power in range(len(subjects).bit_length())}
    for count in sorted(doubling | {len(subjects)}):
        yield count, [case for case in order if case.subject in subjects[:count]]
