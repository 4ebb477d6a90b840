"""The HTML report: one file that loads nothing and runs nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
import numpy as np

from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.lab.dataset.trace import NO_TARGET
from girsdf_ros.lab.evaluation import tables
from girsdf_ros.lab.evaluation.measures import confusion
from girsdf_ros.lab.evaluation.outcome import Outcome
from girsdf_ros.lab.evaluation.plots import plots
from girsdf_ros.lab.evaluation.summary import Summary

STATES = ("right", "action", "wrong", "missing")
"""How a frame can turn out. The template has a colour for each."""


def render_report(summary: Summary) -> str:
    results = summary.results
    outcomes = {entry.name: results.outcomes(entry) for entry in results.entries}
    timelines = [{o.case: timeline(o) for o in found} for found in outcomes.values()]
    subjects = defaultdict(list)
    for case in results.cases:
        subjects[case.subject].append((case, [of_entry[case] for of_entry in timelines]))

    source = (share_folder() / "resource" / "report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(
        source,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(
        titled=lambda title: tables.titled(results, title),
        notes=tables.notes(results),
        split=results.splits[0],
        actions=results.rules.actions,
        overall=tables.overall_tables(summary, intervals=results.splits[0] == "subject"),
        folds=tables.fold_tables(summary),
        significance=tables.significance_tables(summary),
        plots=plots(summary),
        matrices={name: _matrix(found) for name, found in outcomes.items()},
        subjects=subjects,
    )


@dataclass(frozen=True)
class Timeline:
    """Positions are percentages of the trial."""

    stretches: list[tuple[str, float, float]]
    commits: list[tuple[float, bool]]


def timeline(outcome: Outcome) -> Timeline:
    trace, trial = outcome.trace, outcome.case.trial
    on_target = trace.object_id == trial.object_id
    right = trace.right(trial) if outcome.rules.actions else on_target
    states = np.select([right, on_target, trace.object_id != NO_TARGET], [0, 1, 2], 3)
    firsts = np.flatnonzero(np.diff(states, prepend=-1))

    def position(time: float) -> float:
        return round(100 * (time - trial.start) / (trial.end - trial.start), 1)

    edges = [0.0, *map(position, trace.time[firsts[1:]].tolist()), 100.0]
    return Timeline(
        [(STATES[state], edges[n], edges[n + 1]) for n, state in enumerate(states[firsts])],
        [(position(time), outcome.is_wanted(object_id)) for time, object_id in outcome.commits],
    )


def _matrix(outcomes: Sequence[Outcome]) -> tuple[list[str], dict[str, list[float]]]:
    """The columns' classes, and for each true class its shares."""
    counts = confusion(outcomes)
    true = sorted({name for name, _ in counts})
    columns = true + sorted({name for _, name in counts}.difference(true))
    rows = {name: np.array([counts[name, answer] for answer in columns]) for name in true}
    return columns, {name: (row / row.sum()).tolist() for name, row in rows.items()}
