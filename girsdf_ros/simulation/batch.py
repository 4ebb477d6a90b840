"""Makes many trials, on every core."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from girsdf_ros.errors import UserError
from girsdf_ros.simulation.trials import SimulatedTrial


def write_all(trials: Sequence[SimulatedTrial], out: Path) -> Iterator[None]:
    """Yields once for each finished trial."""
    if taken := next((trial.name for trial in trials if (out / trial.name).exists()), None):
        raise UserError(f"{out / taken} exists already. Choose another --seed or --out.")
    pool = ProcessPoolExecutor(min(len(trials), len(os.sched_getaffinity(0))))
    try:
        yield from pool.map(partial(SimulatedTrial.write, out=out), trials)
    finally:
        pool.shutdown(cancel_futures=True)
