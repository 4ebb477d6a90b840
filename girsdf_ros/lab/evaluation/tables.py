"""The tables and notes that the terminal and the report both show, as plain text."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.model_card import GAZE_YOLO, RECURRENT
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.lab.evaluation.entries import FITTED_EMD, Entry
from girsdf_ros.lab.evaluation.experiment import Results, Series
from girsdf_ros.lab.evaluation.measures import GROUPS, MEASURES
from girsdf_ros.lab.evaluation.significance import LEVEL
from girsdf_ros.lab.evaluation.summary import CURVE_MEASURES, Summary

WITHOUT_INTERVAL = (
    "wrong_commits",
    "unlabelled_commits",
    "calibration_error",
    "calibration_error_at_grasp",
)
"""Their overall value is not a mean over subjects, so the mean's interval would mislead."""
SPLIT_TITLES = {"trial": "Five folds by trial", "subject": "Leaving one subject out"}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def titled(results: Results, title: str) -> str:
    """A table or plot may be copied alone, so each says if it is simulated."""
    kinds = {case.simulated for case in results.cases}
    return title + (f" ({'partly ' * (False in kinds)}simulated)" if True in kinds else "")


def notes(results: Results) -> list[str]:
    cases, rules = results.cases, results.rules
    actions = Counter(case.trial.action.name.lower() for case in cases)
    minutes = sum(case.trial.end - case.trial.start for case in cases) / 60
    lines = [
        titled(results, "Trials")
        + f": {len(cases)} ({', '.join(f'{n} {name}' for name, n in actions.most_common())}), "
        f"{minutes:.1f} min in all. Recordings: {len({case.path for case in cases})}. "
        f"Subjects: {len({case.subject for case in cases})}."
    ]
    if not rules.actions:
        lines.append(
            "The labels do not hold both grasp and view trials, so only the object is judged. "
            "Grasp versus view is not measured."
        )
    if any(case.model_labelled for case in cases):
        lines.append("Boxes are model-labelled, so AP shows agreement with that model, not truth.")
    if rules.from_s:
        lines.append(f"Frames count from {rules.from_s:g} s into each trial.")
    if fitted := [entry.name for entry in results.entries if entry.is_fitted]:
        lines.append(
            f"Fitted anew for each fold: {', '.join(fitted)}. "
            f"Figures over all trials are cross-validated by {results.splits[0]}."
        )
    own = (*SCORERS, FITTED_EMD, GAZE_YOLO, *FUSERS, *RECURRENT)
    parts = dict.fromkeys(part for e in results.entries for part in (e.model, e.fusion))
    if given := [part for part in parts if part not in own]:
        lines.append(
            f"Scored as trained: {', '.join(given)}. That is fair only on people who were not "
            "in its training."
        )
    return lines


def overall_tables(summary: Summary, intervals: bool = False) -> list[Table]:
    def cell(entry: Entry, key: str) -> str:
        measure, figures = MEASURES[key], summary.of(entry, key)
        text, spread = measure.text(figures.overall), figures.spread
        if not intervals or key in WITHOUT_INTERVAL or math.isnan(figures.overall + spread.low):
            return text
        return f"{text}\n{measure.text(spread.low)} to {measure.text(spread.high)}"

    return [_table(summary.results, title, keys, cell) for title, keys in GROUPS.items()]


def fold_tables(summary: Summary) -> list[Table]:
    """The two halves of the paper's Table II."""
    results, keys = summary.results, (*CURVE_MEASURES, "target_at_grasp")
    legend = f"mean ± SD; * differs from the first row, p < {LEVEL}"

    def cell(split: str, entry: Entry, key: str) -> str:
        measure, spread = MEASURES[key], summary.of(entry, key, split).spread
        deviation = "" if math.isnan(spread.sd) else f" ± {measure.text(spread.sd)}"
        differs = summary.p_value(Series(entry, split), key) < LEVEL
        return measure.text(spread.mean) + deviation + "*" * differs

    return [
        _table(results, f"{title}: {legend}", keys, partial(cell, split))
        for split, title in SPLIT_TITLES.items()
        if split in results.splits
    ]


def _table(
    results: Results, title: str, keys: Collection[str], cell: Callable[[Entry, str], str]
) -> Table:
    rows = [[entry.name, *(cell(entry, key) for key in keys)] for entry in results.entries]
    return Table(titled(results, title), ["Model", *(MEASURES[key].heading for key in keys)], rows)


def significance_tables(summary: Summary) -> list[Table]:
    results, keys = summary.results, (*CURVE_MEASURES, "target_at_grasp", "kappa", "event_f1")

    def text(p: float) -> str:
        return "not tested" if math.isnan(p) else f"{p:.2g}"

    tables = []
    for split in results.splits if len(results.entries) > 1 else ():
        tests = [summary.comparisons[split, key] for key in keys]
        rows = [
            ["Tests", *(test.test or "none" for test in tests)],
            ["Any difference", *(text(test.p_overall) for test in tests)],
        ]
        for n, entry in enumerate(results.entries[1:], 1):
            rows.append([entry.name, *(text(test.p_values[n]) for test in tests)])
        title = f"{SPLIT_TITLES[split]}: p against {results.entries[0].name}"
        tables.append(Table(titled(results, title), ["", *(MEASURES[k].title for k in keys)], rows))
    return tables
