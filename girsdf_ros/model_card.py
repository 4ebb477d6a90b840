"""What a trained model's file says about itself, and the settings that follow from it."""

import json
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from girsdf_ros.common.configuration import load_settings
from girsdf_ros.common.errors import UserError
from girsdf_ros.common.paths import share_folder
from girsdf_ros.common.settings import Settings
from girsdf_ros.fusion.fusers import FUSERS
from girsdf_ros.gaze_yolo.scorers import SCORERS

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FORMAT = 1
METADATA_KEY = "girsdf"
BUNDLED = "gaze-yolo-demo"
GAZE_YOLO = "gaze-yolo"
RECURRENT = ("lstm", "gru")


@dataclass(frozen=True)
class Card:
    """A fusion network's card repeats that of the detector whose outputs it learnt from."""

    network: str
    classes: tuple[str, ...]
    size: int
    sigma_deg: float
    window_s: float
    credit: str = ""

    def metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps({"format": FORMAT, **asdict(self)})}

    def parameters(self) -> dict[str, float]:
        """The graph's parameters that make the input that it was trained on."""
        return {
            "eye_tracker.image_size": self.size,
            "gaze_alignment.window_s": self.window_s,
            "gaze_map.sigma_deg": self.sigma_deg,
            "gaze_map.size": self.size,
        }


def open_gaze_yolo(model: str, device: str) -> tuple["InferenceSession", Card]:
    bundled = share_folder() / "resource" / "models" / f"{BUNDLED}.onnx"
    path = bundled if model == BUNDLED else Path(model).expanduser()
    return _open("--model", path, device, (GAZE_YOLO,), (*SCORERS, BUNDLED))


def open_recurrent(fusion: str) -> tuple["InferenceSession", Card]:
    return _open("--fusion", Path(fusion).expanduser(), "cpu", RECURRENT, tuple(FUSERS))


def fit_to_models(settings: Settings) -> Settings:
    """Gives a trained model the input that it was trained on, and refuses what does not fit it."""
    model, fusion = settings.gaze_yolo.model, settings.fusion.fusion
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


def _open(
    option: str, path: Path, device: str, networks: tuple[str, ...], names: tuple[str, ...]
) -> tuple["InferenceSession", Card]:
    if not path.is_file():
        raise UserError(
            f"{option} {path} names no file; give {', '.join(names)} or a trained model's path."
        )
    session, card = _load(path.absolute(), device, path.stat().st_mtime_ns)
    if card.network not in networks:
        other = "--model" if card.network == GAZE_YOLO else "--fusion"
        raise UserError(f"{path} is a {card.network} network; give it to {other}, not {option}.")
    return session, card


@lru_cache(maxsize=4)
def _load(path: Path, device: str, _written: int) -> tuple["InferenceSession", Card]:
    from girsdf_ros.common.inference import open_session

    session = open_session(path, device)
    try:
        given = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        if (version := given.pop("format")) != FORMAT:
            raise UserError(
                f"{path} is in model format {version}, and this girsdf reads format {FORMAT}; "
                "use the girsdf that trained it, or train it again."
            )
        card = Card(**given | {"classes": tuple(map(str, given["classes"]))})
        load_settings(card.parameters())
        # Gaze-YOLO's rows are a box, objectness, four intention scores and the classes.
        width = 9 + len(card.classes) if card.network == GAZE_YOLO else 2 * len(card.classes) + 1
        fits = card.network != GAZE_YOLO or 0 <= session.get_inputs()[0].shape[1] - card.size < 32
        if not fits or session.get_outputs()[0].shape[-1] != width:
            raise ValueError
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is not a model that `girsdf train` made; a plain YOLO goes to --detector."
        ) from error
    return session, card
