import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing


def label(
    context: typer.Context,
    sources: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them")],
    export: Annotated[
        Path | None, typer.Option(help="A new folder for pictures and boxes, as COCO")
    ] = None,
    every: Annotated[
        float, typer.Option(metavar="SECONDS", help="The time between exported pictures")
    ] = 2.0,
    corrected: Annotated[
        Path | None, typer.Option("--import", help="COCO from CVAT or Label Studio: .zip or .json")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Propose boxes even where there are some; keeps a copy")
    ] = False,
    detector: options.Detector = None,
    device: options.Device = None,
    targets: options.Targets = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Propose boxes for recordings, draw them to check, and join them to prompted trials."""
    from girsdf_ros.core.processes.parallel import map_in_processes
    from girsdf_ros.lab.labelling.coco import CocoImport
    from girsdf_ros.lab.labelling.coco_export import CocoExport
    from girsdf_ros.lab.labelling.labeller import Labeller, Request
    from girsdf_ros.sources.recordings import find_recordings

    if again and corrected:
        raise UserError("--again and --import would both replace the boxes; give one of them.")
    if not every > 0:
        raise UserError(f"--every is {every:g}; give a number of seconds above zero.")
    if export and os.path.lexists(export):
        raise UserError(f"{export} exists already; choose another name for --export.")
    settings = load_settings({"gaze_yolo.model": "pretrained"} | options.overrides(context), config)
    found = {each.path.resolve(): each for source in sources for each in find_recordings(source)}
    imported = CocoImport(corrected) if corrected else None
    problems = []
    with ExitStack() as outputs:
        coco = CocoExport(outputs.enter_context(whole_or_nothing(export))) if export else None
        request = Request(settings, again, coco.pictures if coco else None, every, len(found) == 1)
        labellers = [Labeller(recording, request, imported) for recording in found.values()]
        reports = outputs.enter_context(closing(map_in_processes(Labeller.label, labellers)))
        for labeller, report in zip(labellers, reports, strict=True):
            typer.echo("\n".join(report.said))
            problems += report.problems
            if coco:
                coco.add(report.pictures, report.origin, (p.label for p in labeller.prompts))
        pictures = coco.finish() if coco else 0
    if coco:
        typer.echo(f"{export}: pictures {pictures}, as COCO")
    if problems:
        typer.echo("\n".join(problems), err=True)
        raise UserError(f"Trials that do not fit the boxes: {len(problems)}. Each is named above.")
