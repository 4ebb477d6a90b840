"""Spread over folds or subjects, and the significance tests of GIRSDF III-C."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from girsdf_ros.core.records import Floats

LEVEL = 0.05
FEWEST_VALUES = 3
"""The Shapiro-Wilk test needs this many."""
NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Spread:
    mean: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan


def spread(values: Floats, limits: tuple[float, float]) -> Spread:
    """Mean, SD and Student's 95% interval of the mean. NaNs are left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Spread(*values.tolist())
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    if sd < NO_SPREAD:
        # No interval is given, since one of zero width would claim certainty.
        return Spread(mean, 0.0)
    interval = stats.t.interval(1 - LEVEL, len(values) - 1, mean, sd / math.sqrt(len(values)))
    return Spread(mean, sd, *np.clip(interval, *limits).tolist())


@dataclass(frozen=True)
class Comparison:
    test: str
    p_overall: float
    p_values: Sequence[float]
    """Of each group against the first; NaN where that was not tested."""


def compare(groups: Floats) -> Comparison:
    """A row for each model and a column for each fold. Folds with a NaN are left out."""
    untested = [math.nan] * len(groups)
    usable = (~np.isnan(groups)).sum(axis=1) >= FEWEST_VALUES
    kept = groups[usable][:, ~np.isnan(groups[usable]).any(axis=0)]
    if not usable[0] or len(kept) < 2 or kept.shape[1] < FEWEST_VALUES or np.ptp(kept) < NO_SPREAD:
        return Comparison("", math.nan, untested)
    normal = all(np.ptp(row) > NO_SPREAD and stats.shapiro(row).pvalue >= LEVEL for row in kept)
    name, overall, pairwise = (
        ("ANOVA, paired t-test", stats.f_oneway, stats.ttest_rel)
        if normal
        else ("Kruskal-Wallis, Wilcoxon", stats.kruskal, stats.wilcoxon)
    )
    # SciPy warns of ties and of small samples, which folds nearly always are.
    with warnings.catch_warnings(action="ignore"):
        p_overall = float(overall(*kept).pvalue)
        if not p_overall < LEVEL:
            return Comparison(name, p_overall, untested)
        p_values = np.array(untested)
        p_values[np.flatnonzero(usable)[1:]] = [
            pairwise(row, kept[0]).pvalue if (row != kept[0]).any() else 1.0 for row in kept[1:]
        ]
    return Comparison(name, p_overall, p_values.tolist())
