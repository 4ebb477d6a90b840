from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing

LONGEST_S = 50


def bench(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Recordings with video, or folders of them [default: demo demo-neon]"),
    ] = None,
    only: Annotated[
        str,
        typer.Option(help="Parts, with commas: live, emulator, offline, start, appear, stops"),
    ] = "",
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="Repeatable [default: pretrained and gaze-yolo-demo]"),
    ] = None,
    seconds: Annotated[int, typer.Option(min=1, max=LONGEST_S, help="Length of a live run")] = 5,
    rounds: Annotated[int, typer.Option(min=1, max=100, help="Runs of each system")] = 2,
    yolo: Annotated[str, typer.Option(help="A YOLO ONNX file for the usual graph")] = "",
    out: Annotated[Path | None, typer.Option(help="Also save every reading, as .json")] = None,
    detector: options.Detector = None,
    device: options.Device = None,
    assignments: options.Set = None,
) -> None:
    """Time the graph beside two baselines, and judge the speed targets."""
    from girsdf_ros.nodes.dds.isolation import keep_on_this_machine

    namespace = keep_on_this_machine("bench")
    from girsdf_ros.intention.model_card import BUNDLED
    from girsdf_ros.lab.bench import nano, report
    from girsdf_ros.lab.bench.clips import DEMO_AT_NEON_SIZE, open_clips
    from girsdf_ros.lab.bench.parts import PARTS, Plan, load_networks
    from girsdf_ros.lab.bench.readings import Setup

    parts = dict.fromkeys(only.lower().replace(",", " ").split() or PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        raise UserError(f"There is no part {unknown[0]!r}; give --only some of {', '.join(PARTS)}.")
    if out and out.suffix.lower() != ".json":
        raise UserError(f"--out is saved as JSON; end {out} in .json.")
    setup = Setup(options.overrides(context), yolo, seconds, namespace)
    models = list(dict.fromkeys(models or ("pretrained", BUNDLED)))

    with ExitStack() as outputs:
        draft = outputs.enter_context(whole_or_nothing(out)) if out else None
        about = report.machine() | {
            "provider": load_networks(models, setup),
            "rounds": rounds,
            "seconds": seconds,
            "yolo": yolo or f"{BUNDLED} without gaze, at {nano.SIZE} px",
            "overrides": setup.overrides,
        }
        needed = parts.keys() & {"live", "emulator", "offline"}
        clips = open_clips(sources or ("demo", DEMO_AT_NEON_SIZE)) if needed else []
        readings = []
        try:
            for part in parts:
                for reading in PARTS[part](Plan(clips, models, rounds, setup)):
                    readings.append(reading)
                    done = filter(None, (part, reading.case, reading.model, reading.system))
                    typer.echo(f"Measured {'; '.join(done)}", err=True)
        finally:
            # What took minutes to measure is worth seeing even if the rest is cut short.
            if readings:
                typer.echo(report.as_markdown(about, readings))
        if draft:
            draft.write_text(report.as_json(about, readings))
