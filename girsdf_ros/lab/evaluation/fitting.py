"""Fits an entry's thresholds or networks to a fold's training trials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.model_card import GAZE_YOLO, RECURRENT
from girsdf_ros.intention.scorers.gazeemd import write_thresholds
from girsdf_ros.lab.dataset import roc
from girsdf_ros.lab.dataset.cases import Case, tell_actions_apart
from girsdf_ros.lab.evaluation.entries import FITTED_EMD, Entry, Plan
from girsdf_ros.lab.evaluation.scoring import Scored


class Fitting:
    def __init__(
        self, cases: Sequence[Case], plan: Plan, scratch: Path, tell: Callable[[str], None]
    ) -> None:
        self._load = plan.load
        if any(entry.is_fitted and entry.model != FITTED_EMD for entry in plan.entries):
            if not tell_actions_apart(cases):
                raise UserError(
                    "A network learns from both grasp and view trials, and these recordings lack "
                    "one kind. Add such trials, or compare untrained models."
                )
            try:
                from girsdf_ros.lab.evaluation.retraining import Retraining

                self._train = Retraining(cases, plan, scratch, tell)
            except ModuleNotFoundError as error:
                raise UserError(
                    f"Training needs {error.name}; in the checkout, pip install '.[train]'."
                ) from error

    def fit(
        self, entry: Entry, training: Sequence[Case], part: Sequence[Case], scored: Scored
    ) -> Settings:
        """A fusion network learns from only `part` of the `training` trials."""
        if entry.model == FITTED_EMD:
            settings = entry.settings(self._load)
            # Ids and positions play no part, so the thresholds carry over to other tables.
            degrees = roc.emd_thresholds(scored[settings][case].evidence for case in training)
            scorer = replace(settings.gaze_yolo, emd_thresholds=write_thresholds(degrees))
            return replace(settings, gaze_yolo=scorer)
        if entry.model == GAZE_YOLO:
            entry = replace(entry, model=self._train.gaze_yolo(entry, training))
        if entry.fusion in RECURRENT:
            entry = replace(entry, fusion=self._train.recurrent(entry, part))
        return entry.settings(self._load)
