"""Every measure of every series: over all trials, in each fold, and its spread over them."""

import math
from dataclasses import dataclass

import numpy as np

from girsdf_ros.lab.evaluation.entries import Entry
from girsdf_ros.lab.evaluation.experiment import Results, Series
from girsdf_ros.lab.evaluation.measures import MEASURES
from girsdf_ros.lab.evaluation.outcome import Outcome
from girsdf_ros.lab.evaluation.significance import Comparison, Spread, compare, spread

CURVE_MEASURES = ("accuracy", "f1", "success_rate")


@dataclass(frozen=True)
class Figures:
    overall: float
    by_fold: dict[str, float]
    spread: Spread


class Summary:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.figures = {
            series: {
                key: _figures(key, folds)
                for key in (MEASURES if series.amount is None else CURVE_MEASURES)
            }
            for series, folds in results.folds.items()
        }
        self.comparisons = {
            (split, key): self._compare(split, key) for split in results.splits for key in MEASURES
        }

    def of(self, entry: Entry, key: str, split: str | None = None) -> Figures:
        return self.figures[Series(entry, split or self.results.splits[0])][key]

    def p_value(self, series: Series, key: str) -> float:
        """The p-value of this series' difference from the first entry."""
        if series.amount is not None:
            return math.nan
        row = self.results.entries.index(series.entry)
        return self.comparisons[series.split, key].p_values[row]

    def _compare(self, split: str, key: str) -> Comparison:
        rows = [list(self.of(entry, key, split).by_fold.values()) for entry in self.results.entries]
        return compare(np.array(rows, dtype=float))


def _figures(key: str, folds: dict[str, list[Outcome]]) -> Figures:
    measure = MEASURES[key]
    everything = [outcome for fold in folds.values() for outcome in fold]
    by_fold = {name: measure.of(fold) for name, fold in folds.items()}
    values = np.array(list(by_fold.values()), dtype=float)
    return Figures(measure.of(everything), by_fold, spread(values, measure.limits))
