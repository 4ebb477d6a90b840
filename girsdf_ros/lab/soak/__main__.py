"""`python -m girsdf_ros.lab.soak --minutes 30`"""

import sys
from collections import Counter
from typing import Annotated

import typer

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.processes.threads import use_single_threads


def main(
    minutes: Annotated[float, typer.Option(help="How long the recording plays")] = 30.0,
    seed: Annotated[int, typer.Option(help="Decides the troubles")] = 0,
) -> None:
    """Run the graph on the looping demo, through loss, delay, clock steps and drop-outs.

    Fails on a wrong commit, a crash, or memory that grows.
    """
    if not 0.1 <= minutes <= 10_000:
        raise typer.BadParameter("give a number from 0.1 to 10000.", param_hint="--minutes")
    use_single_threads()

    from girsdf_ros.lab.dataset.labels import Labels
    from girsdf_ros.lab.soak.run import soak
    from girsdf_ros.lab.soak.troubles import plan
    from girsdf_ros.lab.soak.verdict import Truth, judge
    from girsdf_ros.sim.phone.tape import Tape
    from girsdf_ros.sources.recordings import open_recording

    recording, troubles = open_recording("demo"), list(plan(60 * minutes, seed))
    tape = Tape(recording)
    seen = soak(tape, troubles, 60 * minutes)
    if not seen.seconds:
        raise UserError(" ".join(["The graph never played the recording.", *seen.deaths]))
    lines, failures = judge(seen, Truth(Labels(recording), tape.duration_s))
    kinds = Counter(trouble.kind for trouble in troubles if trouble.start_s < seen.seconds)
    typer.echo(f"{seen.seconds / 60:.1f} minutes of the simulated demo, with seed {seed}")
    typer.echo("Troubles: " + ", ".join(f"{kinds[kind]} {kind}" for kind in sorted(kinds)))
    typer.echo("\n".join([*lines, *(f"FAILED: {failure}" for failure in failures)]))
    raise typer.Exit(bool(failures))


if __name__ == "__main__":
    try:
        typer.run(main)
    except (UserError, OSError) as error:
        sys.exit(f"girsdf: {one_line(error)}")
