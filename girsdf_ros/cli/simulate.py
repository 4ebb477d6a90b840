from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.progress import with_progress


def simulate(
    out: Annotated[Path, typer.Option(help="The folder that gets one recording a trial")],
    subjects: Annotated[int, typer.Option(min=1, max=100, help="How many wearers")] = 2,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="How many trials each")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other wearers")] = 0,
) -> None:
    """Make labelled recordings of simulated wearers who grasp, view or ignore objects."""
    from girsdf_ros.core.processes.parallel import map_in_processes
    from girsdf_ros.sim.trials import SimulatedTrial

    planned = [SimulatedTrial(seed, s, t) for s in range(subjects) for t in range(trials)]
    # Each trial is written atomically and determined by its name, so an interrupted run can resume.
    missing = [trial for trial in planned if not (out / trial.name / "recording.json").exists()]
    taken = (trial.name for trial in missing or planned if (out / trial.name).exists())
    if name := next(taken, None):
        raise UserError(f"{out / name} exists already. Choose another --seed or --out.")
    written = map_in_processes(partial(SimulatedTrial.write, out=out), missing)
    for _ in with_progress(written, "Simulating", len(missing)):
        pass
    kept = f", of them there already {len(planned) - len(missing)}" * (missing != planned)
    typer.echo(f"{out}: simulated recordings {len(planned)}{kept}, subjects {subjects}")
