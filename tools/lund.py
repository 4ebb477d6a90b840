"""Compares the fixation scorer's I-DT with the human coders of Andersson et al. (2017).

Run `python -m tools.lund FOLDER`, with the folder of their `*_labelled_{MN,RA}.mat` files.
"""

from collections import Counter
from collections.abc import Hashable
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from scipy.io import loadmat

from girsdf_ros.core.records import Gaze
from girsdf_ros.intention.scorers.fixation import is_fixation
from girsdf_ros.lab.evaluation.measures import cohens_kappa

Flags = NDArray[np.bool_]
FIXATION = 1
DURATION_S = 0.09
DISPERSIONS_DEG = (3.0, 1.0)


def read(path: Path) -> tuple[Gaze, Flags]:
    """Gaze in degrees from the screen's centre, and which samples the coder called a fixation."""
    data = loadmat(path, simplify_cells=True)["ETdata"]
    rows = data["pos"][data["pos"][:, 0] > 0]
    pixels = rows[:, 3:5]
    metres = (pixels / data["screenRes"] - 0.5) * data["screenDim"]
    degrees = np.degrees(np.arctan2(metres, data["viewDist"]))
    degrees[(pixels == 0).all(axis=1)] = np.nan
    return Gaze((rows[:, 0] - rows[0, 0]) / 1e6, degrees), rows[:, 5] == FIXATION


def detect(gaze: Gaze, dispersion_deg: float) -> tuple[Flags, Flags]:
    """The samples within any window that is a fixation, and those that end one."""
    # The files all claim 500 Hz, and two are at 200.
    rate_hz = 1 / float(np.median(np.diff(gaze.time)))
    within, live = np.zeros((2, len(gaze)), dtype=bool)
    for last, time in enumerate(gaze.time):
        window = gaze.between(time - DURATION_S, time)
        if is_fixation(window.tracked(), rate_hz, DURATION_S, dispersion_deg):
            within[last + 1 - len(window) : last + 1] = live[last] = True
    return within, live


def kappas(folder: Path) -> dict[str, tuple[float, float]]:
    """For each way of marking fixations, its agreement with the coders MN and RA."""
    pairs: dict[str, tuple[Counter[tuple[Hashable, Hashable]], ...]] = {}
    for path in sorted(folder.glob("*_MN.mat")):
        (gaze, mn), (_, ra) = read(path), read(path.with_name(path.name.replace("_MN.", "_RA.")))
        marks = {"Coder MN": mn, "Coder RA": ra}
        for degrees in DISPERSIONS_DEG:
            names = (f"I-DT {degrees:g}°, whole fixations", f"I-DT {degrees:g}°, as reported live")
            marks.update(zip(names, detect(gaze, degrees), strict=True))
        for name, flags in marks.items():
            counts = pairs.setdefault(name, (Counter(), Counter()))
            for count, coder in zip(counts, (mn, ra), strict=True):
                count.update(zip(flags.tolist(), coder.tolist(), strict=True))
    return {name: (cohens_kappa(mn), cohens_kappa(ra)) for name, (mn, ra) in pairs.items()}


def main(folder: Path) -> None:
    if not (table := kappas(folder)):
        raise typer.BadParameter(f"{folder} holds no *_MN.mat file.")
    typer.echo("| Fixation or not, by sample | Kappa with MN | Kappa with RA |\n|---|---|---|")
    for name, (mn, ra) in table.items():
        typer.echo(f"| {name} | {mn:.2f} | {ra:.2f} |")


if __name__ == "__main__":
    typer.run(main)
