"""The rows of an evaluation: each a model with a fusion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.model_card import BUNDLED, GAZE_YOLO, RECURRENT, check_name
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.intention.scorers import SCORERS

FITTED_EMD = "gazeemd-roc"
BASELINES = ("gazeemd", "fixation", "hitscan")
Loader = Callable[[Mapping[str, object]], Settings]
"""Loads the user's settings, with the given overrides on top."""


@dataclass(frozen=True)
class Entry:
    model: str
    fusion: str
    look_s: float | None = None

    @property
    def name(self) -> str:
        look = "" if self.look_s is None else f" {1000 * self.look_s:g} ms"
        return self.model + look + ("" if self.fusion == "none" else f" + {self.fusion}")

    @property
    def is_fitted(self) -> bool:
        """Whether some of it is fitted anew for each fold."""
        return self.model in (FITTED_EMD, GAZE_YOLO) or self.fusion in RECURRENT

    def settings(self, load: Loader) -> Settings:
        """The settings to run it with. What is still to be fitted has an untrained stand-in."""
        stand_ins = {FITTED_EMD: "gazeemd", GAZE_YOLO: "pretrained"}
        model = stand_ins.get(self.model, self.model)
        fusion = "none" if self.is_fitted and self.fusion not in FUSERS else self.fusion
        changes: dict[str, object] = {"gaze_yolo.model": model, "fusion.fusion": fusion}
        if self.look_s is not None:
            window_s = max(self.look_s, load(changes).gaze_alignment.window_s)
            changes |= {"gaze_yolo.look_s": self.look_s, "gaze_alignment.window_s": window_s}
        return fit_to_models(load(changes))


@dataclass(frozen=True)
class Plan:
    entries: Sequence[Entry]
    load: Loader
    splits: Sequence[str]
    from_s: float = 0.0
    curves: bool = False
    epochs: int | None = None


def make_entries(
    models: Sequence[str], fusions: Sequence[str], looks_s: Sequence[float]
) -> list[Entry]:
    """Every pair of a model and a fusion that work together. An LSTM or GRU needs a Gaze-YOLO."""
    for model in models:
        check_name("--model", model, (*SCORERS, BUNDLED, FITTED_EMD, GAZE_YOLO))
    for fusion in fusions:
        check_name("--fusion", fusion, (*FUSERS, *RECURRENT))
    entries = [
        Entry(model, fusion, look_s)
        for model in models
        for look_s in (looks_s if model in (*BASELINES, FITTED_EMD) else [None])
        for fusion in fusions
        if fusion in FUSERS or model not in (*SCORERS, FITTED_EMD)
    ]
    for fusion in fusions:
        if fusion not in {entry.fusion for entry in entries}:
            raise UserError(
                f"--fusion {fusion} fits none of the models; give {' or '.join(FUSERS)}, "
                "or add a Gaze-YOLO as --model, which a fusion network reads."
            )
    for model in models:
        if model not in {entry.model for entry in entries}:
            raise UserError(f"--model {model} fits no fusion network; add --fusion hmm or none.")
    return list(dict.fromkeys(entries))
