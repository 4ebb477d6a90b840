"""Fits to a fold's training trials whatever an entry leaves open."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from girsdf_ros.evaluation import roc
from girsdf_ros.evaluation.dataset import Case
from girsdf_ros.evaluation.entries import Entry, Loader
from girsdf_ros.evaluation.outcome import Outcome
from girsdf_ros.evaluation.scoring import Scored
from girsdf_ros.gaze_yolo.scorers.gazeemd import write_thresholds
from girsdf_ros.settings import Settings


class Fitting:
    def __init__(
        self,
        cases: Sequence[Case],
        entries: Sequence[Entry],
        load: Loader,
        scratch: Path,
        epochs: int | None,
    ) -> None:
        self._load = load

    def fit(
        self, entry: Entry, training: Sequence[Case], part: Sequence[Case], scored: Scored
    ) -> Settings:
        settings = entry.settings(self._load)
        return with_thresholds(settings, (scored[settings][case] for case in training))


def with_thresholds(settings: Settings, outcomes: Iterable[Outcome]) -> Settings:
    """Eq. 5 for each label. Ids and positions play no part, so it carries over to other tables."""
    evidence = roc.pool(outcome.evidence for outcome in outcomes)
    degrees = {label: -roc.best_threshold(part) for label, part in evidence.items()}
    text = write_thresholds({k: value for k, value in degrees.items() if not math.isnan(value)})
    return replace(settings, gaze_yolo=replace(settings.gaze_yolo, emd_thresholds=text))
