import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import GAZE_HISTORY_S, Settings
from girsdf_ros.core.errors import UserError, check_choice
from girsdf_ros.core.progress import with_progress

if TYPE_CHECKING:
    from girsdf_ros.lab.evaluation.tables import Table

MODELS = (
    "As for run, or fitted anew in each fold: gazeemd-roc, gaze-yolo. Repeat it to compare; "
    "without it, the default and the three baselines"
)
FUSIONS = "As for run, or trained anew in each fold: lstm, gru. Repeat it to compare"
SHORTEST_LOOK_MS = 20


def evaluate(
    context: typer.Context,
    sources: Annotated[
        list[str], typer.Argument(help="Labelled recordings, folders of them, or demo")
    ],
    out: Annotated[Path, typer.Option(help="A folder for the report and CSVs")] = Path(
        "girsdf-evaluation"
    ),
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="MODEL", help=MODELS)
    ] = None,
    fusions: Annotated[
        list[str] | None, typer.Option("--fusion", metavar="FUSION", help=FUSIONS)
    ] = None,
    look_ms: Annotated[
        list[float] | None,
        typer.Option(metavar="MS", help="The baselines' event length; repeat it to compare"),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="subject|trial", help="Use only this kind of fold")
    ] = None,
    from_s: Annotated[float, typer.Option(help="Count frames from this far into each trial")] = 0.0,
    curves: Annotated[
        bool, typer.Option("--curves", help="Also train lstm and gru on less data")
    ] = False,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="For each fold's networks [default: as for train]")
    ] = None,
    detector: options.Detector = None,
    device: options.Device = None,
    targets: options.Targets = None,
    config: options.Config = None,
    profile: options.Profile = None,
    assignments: options.Set = None,
) -> None:
    """Score models and fusions on labelled recordings, side by side."""
    from girsdf_ros.intention.label_checks import Vocabulary, check_scoring_labels
    from girsdf_ros.intention.model_card import RECURRENT
    from girsdf_ros.lab.dataset.cases import SPLITS
    from girsdf_ros.lab.evaluation import files, tables
    from girsdf_ros.lab.evaluation.entries import BASELINES, Plan, make_entries
    from girsdf_ros.lab.evaluation.experiment import run_experiment
    from girsdf_ros.lab.evaluation.summary import Summary
    from girsdf_ros.sources.recordings import find_recordings

    def load(changes: Mapping[str, object]) -> Settings:
        return load_settings(options.overrides(context) | dict(changes), config)

    settings = load({})
    if split is not None:
        check_choice("--split", split, SPLITS)
    if not 0 <= from_s < math.inf:
        raise UserError(f"--from-s cannot be {from_s:g}; give seconds from 0.")
    if not all(SHORTEST_LOOK_MS <= ms <= 1000 * GAZE_HISTORY_S for ms in look_ms or ()):
        raise UserError(
            f"Give --look-ms from {SHORTEST_LOOK_MS} to {1000 * GAZE_HISTORY_S:g} milliseconds."
        )
    if curves and not set(fusions or ()).intersection(RECURRENT):
        raise UserError("--curves retrains fusion networks; add --fusion lstm or --fusion gru.")
    entries = make_entries(
        models or [settings.gaze_yolo.model, *BASELINES],
        fusions or [settings.fusion.fusion],
        [ms / 1000 for ms in look_ms] if look_ms else [settings.gaze_yolo.look_s],
    )
    files.check_folder(out, entries)
    recordings = [found for source in sources for found in find_recordings(source)]
    for entry in entries:
        check_scoring_labels(Vocabulary(entry.settings(load).gaze_yolo, recordings))
    plan = Plan(entries, load, [split] if split else list(SPLITS), from_s, curves, epochs)

    summary = Summary(
        run_experiment(recordings, plan, with_progress, partial(typer.echo, err=True))
    )
    written = files.write_files(out, summary)
    _show(
        tables.notes(summary.results), tables.overall_tables(summary) + tables.fold_tables(summary)
    )
    typer.echo("\n".join(map(str, written)))


def _show(notes: Sequence[str], tables: Sequence["Table"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(*notes, sep="\n", end="\n\n")
    for table in tables:
        first, *others = table.header
        figures = (Column(heading, justify="right", overflow="fold") for heading in others)
        shown = Table(
            Column(first, overflow="fold"),
            *figures,
            box=box.SIMPLE_HEAD,
            show_edge=False,
            pad_edge=False,
            collapse_padding=True,
        )
        for row in table.rows:
            shown.add_row(*row)
        console.print(table.title, style="bold")
        console.print(shown, "")
