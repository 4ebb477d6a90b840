"""Adjusts the settings to those that the chosen models were trained with."""

from dataclasses import replace

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.model_card import (
    BUNDLED,
    Card,
    check_name,
    open_gaze_yolo,
    open_recurrent,
)
from girsdf_ros.intention.scorers import SCORERS


def fit_to_models(settings: Settings) -> Settings:
    """Gives a trained model the input that it was trained on, and refuses what does not fit it."""
    model, fusion = settings.gaze_yolo.model, settings.fusion.fusion
    check_name("--model", model, (*SCORERS, BUNDLED))
    check_name("--fusion", fusion, tuple(FUSERS))
    card = None if model in SCORERS else open_gaze_yolo(model, "cpu")[1]
    if fusion not in FUSERS:
        _check_pair(fusion, open_recurrent(fusion)[1], model, card)
    if card is None:
        return settings
    defaults = load_settings()
    for name, needed in card.parameters().items():
        node, parameter = name.split(".")
        section = getattr(settings, node)
        given = getattr(section, parameter)
        if given not in (needed, getattr(getattr(defaults, node), parameter)):
            raise UserError(
                f"{model} was trained with {name} {needed:g}, not {given:g}; leave that unset."
            )
        settings = replace(settings, **{node: replace(section, **{parameter: needed})})
    # Close-ups are for the pretrained detector; here they would be made for nothing.
    return replace(settings, eye_tracker=replace(settings.eye_tracker, zoom=1.0))


def _check_pair(fusion: str, learnt_from: Card, model: str, card: Card | None) -> None:
    if card is None:
        fault = "it reads the scores of a trained Gaze-YOLO"
    elif set(card.classes) != set(learnt_from.classes):
        odd = sorted(set(card.classes) ^ set(learnt_from.classes))
        fault = f"only one of them knows {', '.join(odd)}"
    elif card.parameters() != learnt_from.parameters():
        fault = "it learnt from a detector with another input size or gaze map"
    else:
        return
    raise UserError(
        f"{fusion} does not fit the model {model}: {fault}. "
        "Give the --model that it was trained with, or use --fusion hmm."
    )
