"""Cross-validation: each fold is scored with what was fitted without it."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.model_card import RECURRENT
from girsdf_ros.lab.dataset.cases import (
    SPLITS,
    Case,
    Folds,
    read_cases,
    refuse_copies,
    refuse_unnamed,
    shuffled,
    tell_actions_apart,
)
from girsdf_ros.lab.evaluation.entries import FITTED_EMD, Entry, Plan
from girsdf_ros.lab.evaluation.fitting import Fitting
from girsdf_ros.lab.evaluation.outcome import Outcome, Rules
from girsdf_ros.lab.evaluation.scoring import Progress, Scoring
from girsdf_ros.sources.recordings import Recording

PERCENTS = (5, 10, 20, 40, 70, 100)


@dataclass(frozen=True)
class Series:
    entry: Entry
    split: str
    amount: int | None = None
    """For a learning curve (GIRSDF III-G): the percentage of trials, or the number of subjects."""


@dataclass(frozen=True)
class Results:
    cases: Sequence[Case]
    rules: Rules
    entries: Sequence[Entry]
    splits: Sequence[str]
    """Figures over all trials come from the first."""
    folds: dict[Series, dict[str, list[Outcome]]]
    thresholds: dict[Entry, Settings]
    """GazeEMD's thresholds fitted to all the cases, for use on new recordings."""

    def outcomes(self, entry: Entry) -> list[Outcome]:
        return [o for fold in self.folds[Series(entry, self.splits[0])].values() for o in fold]


def run_experiment(
    recordings: Sequence[Recording], plan: Plan, progress: Progress, tell: Callable[[str], None]
) -> Results:
    cases = read_cases(recordings)
    refuse_copies(recordings)
    rules = Rules(plan.from_s, tell_actions_apart(cases))
    unfitted = {entry: entry.settings(plan.load) for entry in plan.entries}
    folds = {split: SPLITS[split](cases) for split in plan.splits}
    if any(entry.is_fitted for entry in plan.entries):
        folds = {split: held_out for split, held_out in folds.items() if len(held_out) > 1}
        if not folds:
            raise UserError(
                f"There is only one {plan.splits[-1]}, so nothing is left to fit on when it is "
                "held out. Add recordings, each with its subject in recording.json."
            )
        refuse_unnamed(folds.get("subject", {}))

    with tempfile.TemporaryDirectory(prefix="girsdf-evaluate-") as scratch:
        score = Scoring(recordings, cases, rules, Path(scratch), progress)
        fitting = Fitting(cases, plan, Path(scratch), tell)
        # GazeEMD's thresholds are fitted to a first pass. All else is scored in the second.
        with_thresholds = [entry for entry in plan.entries if entry.model == FITTED_EMD]
        scored = score({unfitted[entry]: cases for entry in with_thresholds})

        slots, wanted = [], defaultdict[Settings, list[Case]](list)
        for series, name, training, part in fits(cases, folds, plan):
            settings = unfitted[series.entry]
            if series.entry.is_fitted:
                settings = fitting.fit(series.entry, training, part, scored)
            if settings not in scored:
                wanted[settings] += folds[series.split][name]
            slots.append((series, name, settings))
        thresholds = {entry: fitting.fit(entry, cases, cases, scored) for entry in with_thresholds}
        scored |= score(wanted)

    results: defaultdict[Series, dict[str, list[Outcome]]] = defaultdict(dict)
    for series, name, settings in slots:
        results[series][name] = [scored[settings][case] for case in folds[series.split][name]]
    return Results(cases, rules, plan.entries, list(folds), dict(results), thresholds)


def fits(
    cases: Sequence[Case], folds: dict[str, Folds], plan: Plan
) -> Iterator[tuple[Series, str, list[Case], list[Case]]]:
    """Yields the series, the fold, its training trials, and the subset that the series uses."""
    fitted = any(entry.is_fitted for entry in plan.entries)
    for split in folds:
        for name, held_out in folds[split].items():
            apart = set(held_out)
            training = [case for case in cases if case not in apart] if fitted else []
            for entry in plan.entries:
                curve = plan.curves and entry.fusion in RECURRENT
                for amount, part in _amounts(training, split, curve):
                    yield Series(entry, split, amount), name, training, part


def _amounts(
    training: list[Case], split: str, curve: bool
) -> Iterator[tuple[int | None, list[Case]]]:
    """All of the training cases and, for a curve, growing parts of them."""
    yield None, training
    if not curve:
        return
    order = shuffled(training)
    if split == "trial":
        for percent in PERCENTS:
            yield percent, order[: math.ceil(len(order) * percent / 100)]
        return
    subjects = list(dict.fromkeys(case.subject for case in order))
    doubling = {2**power for power in range(len(subjects).bit_length())}
    for count in sorted(doubling | {len(subjects)}):
        yield count, [case for case in order if case.subject in subjects[:count]]
