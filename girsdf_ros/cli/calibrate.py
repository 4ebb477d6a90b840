from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.profile import write_profile
from girsdf_ros.core.errors import UserError


def calibrate(
    context: typer.Context,
    sources: Annotated[list[str], typer.Argument(help="One wearer's labelled recordings")],
    out: Annotated[Path, typer.Option(help="The profile to write, a .yaml that must not exist")],
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Fit a wearer's profile to a minute of prompted looks."""
    from girsdf_ros.core.processes.parallel import map_in_processes
    from girsdf_ros.lab.calibration.fit import fit_profile
    from girsdf_ros.lab.calibration.looks import chosen_cases, read_looks
    from girsdf_ros.lab.dataset.cases import read_cases
    from girsdf_ros.lab.labelling.prompts import PROMPTS
    from girsdf_ros.sources.recordings import find_recordings

    if out.exists():
        raise UserError(f"{out} exists; remove it, or choose another name.")
    settings = load_settings(options.overrides(context), config)
    recordings = [recording for source in sources for recording in find_recordings(source)]
    for path in (recording.path for recording in recordings):
        if (path / PROMPTS).exists() and not (path / "trials.csv").exists():
            raise UserError(f"{path} has prompts but no boxes yet; run `girsdf label` on it first.")
    cases = read_cases(recordings)
    subject, *others = sorted({case.subject for case in cases})
    if others:
        raise UserError(f"A profile is one wearer's, but here are {subject} and {others[0]}.")

    opened = {recording.path.resolve(): recording for recording in recordings}
    groups = groupby(chosen_cases(cases), lambda case: case.path)
    jobs = [(opened[path], list(group)) for path, group in groups]
    looks = [
        look for some in map_in_processes(partial(read_looks, settings), jobs) for look in some
    ]
    fit = fit_profile(looks, settings.gaze_yolo)
    write_profile(out, subject, fit.values)
    simulated = "simulated " if any(case.simulated for case in cases) else ""
    typer.echo(
        f"Median error over {len(looks)} {simulated}looks, each left out of the fit in turn: "
        f"{fit.error_before_deg:.2f} deg before, {fit.error_after_deg:.2f} deg after."
    )
    for name, value in fit.values.items():
        typer.echo(f"  {name}: {value}")
    typer.echo(f"Load it with --profile {out}")
