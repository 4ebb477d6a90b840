"""The report's plots, each an SVG in a data URL."""

import base64
import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from girsdf_ros.lab.evaluation.entries import Entry
from girsdf_ros.lab.evaluation.measures import MEASURES, reliability
from girsdf_ros.lab.evaluation.summary import CURVE_MEASURES, Summary
from girsdf_ros.lab.evaluation.tables import titled

STYLE: Any = {
    # A $ in a name is plain text. The browser draws the text, since it has more fonts.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "girsdf",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
}
CURVES = {"trial": "Share of the training trials (%)", "subject": "Subjects trained on"}


def plots(summary: Summary) -> list[tuple[str, str]]:
    """The caption and URL of each plot."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        drawn = [*_subjects(summary), _reliability(summary), *_curves(summary)]
        return [(caption, _url(summary, figure)) for caption, figure in drawn]


def _subjects(summary: Summary) -> Iterator[tuple[str, Figure]]:
    entries, keys = summary.results.entries, ("target_at_grasp", "accuracy", "success_rate")
    if "subject" not in summary.results.splits:
        return
    figure = Figure((10, 1.2 + 0.35 * len(entries)))
    for axes, key in zip(figure.subplots(1, len(keys), sharey=True), keys, strict=True):
        for row, entry in enumerate(entries):
            figures = summary.of(entry, key, "subject")
            values, spread = 100 * np.array(list(figures.by_fold.values())), figures.spread
            axes.plot(values, [row + 0.25] * len(values), ".", color="0.6", clip_on=False)
            axes.plot([100 * spread.low, 100 * spread.high], [row, row], color="C0", linewidth=3)
            axes.plot(100 * spread.mean, row, "o", color="C0", clip_on=False)
        axes.set(xlabel=MEASURES[key].heading, xlim=(0, 100), ylim=(len(entries) - 0.5, -0.5))
        axes.set_yticks(range(len(entries)), [entry.name for entry in entries])
    yield "A grey dot for each subject; their mean and its 95% interval in blue.", figure


def _reliability(summary: Summary) -> tuple[str, Figure]:
    figure, entries = Figure((10, 4)), summary.results.entries
    for axes, at_grasp in zip(figure.subplots(1, 2), (False, True), strict=True):
        axes.plot([0, 1], [0, 1], ":", color="0.5")
        lines = []
        for n, entry in enumerate(entries):
            answers, p_target, right = reliability(summary.results.outcomes(entry), at_grasp).T
            colour, marker = f"C{n % 10}", "osD"[n // 10 % 3]
            lines += axes.plot(p_target, right, marker=marker, markersize=3, color=colour)
            sizes = 150 * answers / max(1, answers.sum())
            axes.scatter(p_target, right, sizes, colour, marker=marker, alpha=0.6, clip_on=False)
        title = "At the end of each grasp" if at_grasp else "Every frame that names a target"
        axes.set(xlabel="p_target", ylabel="Share right", xlim=(0, 1), ylim=(0, 1))
        axes.set_title(title, pad=12)
    names = [entry.name for entry in entries]
    figure.legend(lines, names, loc="outside right center", frameon=False)
    caption = (
        "Reliability: a calibrated p_target lies on the diagonal. Larger dots hold more answers."
    )
    return caption, figure


def _curves(summary: Summary) -> Iterator[tuple[str, Figure]]:
    for split, amount_title in CURVES.items():
        points: defaultdict[Entry, list[Any]] = defaultdict(list)
        for series, figures in summary.figures.items():
            if series.split == split and series.amount is not None:
                points[series.entry].append((series.amount, figures))
        if not points:
            continue
        figure = Figure((10, 3))
        for axes, key in zip(figure.subplots(1, len(CURVE_MEASURES)), CURVE_MEASURES, strict=True):
            lines = []
            for curve in points.values():
                amounts = [amount for amount, _ in curve]
                mean, sd = (
                    100 * np.array([(f[key].spread.mean, f[key].spread.sd) for _, f in curve]).T
                )
                lines += axes.plot(amounts, mean, "o-")
                axes.fill_between(amounts, (mean - sd).clip(0), (mean + sd).clip(0, 100), alpha=0.2)
            axes.set(xlabel=amount_title, ylabel=MEASURES[key].heading, xscale="log")
            axes.set_xticks(amounts, map(str, amounts))
            axes.minorticks_off()
        names = [entry.name for entry in points]
        figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)
        yield f"Fusion networks with less to learn from: mean and SD over folds by {split}.", figure


def _url(summary: Summary, figure: Figure) -> str:
    figure.suptitle(titled(summary.results, "").strip(" ()"), x=0, ha="left")
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
