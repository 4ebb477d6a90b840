"""The files that an evaluation leaves in its folder."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import astuple
from pathlib import Path

import yaml

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.intention_table import as_text
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.lab.evaluation.entries import FITTED_EMD, Entry
from girsdf_ros.lab.evaluation.experiment import Results
from girsdf_ros.lab.evaluation.measures import share
from girsdf_ros.lab.evaluation.report import render_report
from girsdf_ros.lab.evaluation.summary import Summary
from girsdf_ros.sources.recordings.writing import write_table

MEASURES_HEADER = "model,fusion,look_s,split,trained_on,fold,measure,value,mean,sd,low,high,p,data"
TRIALS_HEADER = (
    "model,fusion,look_s,recording,subject,start,end,object_id,label,action,accuracy,success,"
    "last_object_id,time_to_target,time_to_commit,wrong_commits,data"
)
THRESHOLDS_HEADER = "# GazeEMD's thresholds, fitted by `girsdf evaluate`. Use them with --config.\n"
BEGINNINGS = {
    "measures.csv": MEASURES_HEADER,
    "by-trial.csv": TRIALS_HEADER,
    "report.html": "<!DOCTYPE html><!-- girsdf evaluate -->",
}


def check_folder(folder: Path, entries: Sequence[Entry]) -> None:
    """Refuses a folder that is read-only, or where a file not ours would be overwritten."""
    fitted = {_thresholds_name(e): THRESHOLDS_HEADER for e in entries if e.model == FITTED_EMD}
    for name, beginning in (BEGINNINGS | fitted).items():
        path = folder / name
        if path.exists() and not (path.is_file() and _begins(path, beginning)):
            raise UserError(f"{path} exists and is not a result of girsdf; choose another --out.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"Cannot write in {nearest}; give --out a folder that you may write in.")


def write_files(folder: Path, summary: Summary) -> list[Path]:
    results = summary.results
    texts = {"report.html": render_report(summary)}
    texts |= {_thresholds_name(e): _config(settings) for e, settings in results.thresholds.items()}
    tables = {"measures.csv": _measure_rows(summary), "by-trial.csv": _trial_rows(results)}
    # No old file is replaced until all new ones are written, so two runs' files never mix.
    with ExitStack() as drafts:
        for name, rows in tables.items():
            draft = drafts.enter_context(whole_or_nothing(folder / name))
            cells = ([_cell(value) for value in row] for row in rows)
            write_table(draft, BEGINNINGS[name].split(","), cells)
        for name, text in texts.items():
            draft = drafts.enter_context(whole_or_nothing(folder / name))
            draft.write_text(text, encoding="utf-8", errors="replace")
    return [folder / name for name in (*texts, *tables)]


def _measure_rows(summary: Summary) -> Iterator[Sequence[object]]:
    data = _data(any(case.simulated for case in summary.results.cases))
    for series, measures in summary.figures.items():
        start = (*astuple(series.entry), series.split, series.amount)
        for key, figures in measures.items():
            p_value = summary.p_value(series, key)
            yield *start, None, key, figures.overall, *astuple(figures.spread), p_value, data
            for fold, value in figures.by_fold.items():
                yield *start, fold, key, value, *[None] * 5, data


def _trial_rows(results: Results) -> Iterator[Sequence[object]]:
    for entry in results.entries:
        by_case = {outcome.case: outcome for outcome in results.outcomes(entry)}
        for case in results.cases:
            outcome, trial = by_case[case], case.trial
            yield (
                *(entry.model, entry.fusion, entry.look_s, case.recording, case.subject),
                *(trial.start, trial.end, trial.object_id, case.label, trial.action.name.lower()),
                share([outcome.right]),
                int(outcome.succeeded) if len(outcome.counted) else None,
                int(outcome.trace.object_id[-1]),
                outcome.time_to_target if trial.object_id >= 0 else None,
                outcome.time_to_commit if results.rules.actions else None,
                outcome.wrong_commits,
                _data(case.simulated),
            )


def _cell(value: object) -> object:
    """NaN (undefined) and infinity (never happened) become empty cells."""
    if isinstance(value, float):
        return (
            float(f"{value:.6f}" if abs(value) >= 0.01 else f"{value:.4g}")
            if math.isfinite(value)
            else None
        )
    return as_text(value) if isinstance(value, str) else value


def _data(simulated: bool) -> str:
    return "simulated" if simulated else "recorded"


def _thresholds_name(entry: Entry) -> str:
    return f"gazeemd-{1000 * (entry.look_s or 0):g}ms.yaml"


def _config(settings: Settings) -> str:
    names = ("model", "look_s", "emd_thresholds")
    nodes = {
        "gaze_alignment": {"window_s": settings.gaze_alignment.window_s},
        "gaze_yolo": {name: getattr(settings.gaze_yolo, name) for name in names},
    }
    sections = {f"/**/{node}": {"ros__parameters": values} for node, values in nodes.items()}
    return THRESHOLDS_HEADER + yaml.safe_dump(sections, sort_keys=False, allow_unicode=True)


def _begins(path: Path, beginning: str) -> bool:
    with path.open("rb") as file:
        return beginning.encode().startswith(file.read(len(beginning)))
