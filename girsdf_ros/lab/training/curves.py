"""The losses of each epoch, as a table and a picture."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from girsdf_ros.core.files.output import whole_or_nothing

HELD_OUT = "held_out_"


def curve_files(model: Path) -> tuple[Path, Path]:
    return model.with_suffix(".curves.csv"), model.with_suffix(".curves.png")


def write_curves(curves: list[dict[str, float]], model: Path) -> None:
    table = pd.DataFrame(curves).set_index("epoch")
    terms = [name for name in table.columns if HELD_OUT + name in table.columns]
    figure = Figure(figsize=(3 * len(terms), 3), layout="constrained")
    for axes, term in zip(figure.subplots(1, len(terms)), terms, strict=True):
        axes.plot(table[term], marker=".", label="training")
        axes.plot(table[HELD_OUT + term], marker=".", label="held out")
        axes.set(title=term, xlabel="epoch", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.axes[0].legend()
    numbers, picture = curve_files(model)
    with whole_or_nothing(numbers) as draft:
        table.to_csv(draft, float_format="%.5g")
    with whole_or_nothing(picture) as draft:
        figure.savefig(draft)
