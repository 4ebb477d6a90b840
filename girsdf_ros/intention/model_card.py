"""Opens trained models, and checks the card: the metadata that `girsdf train` stores in each."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError, did_you_mean
from girsdf_ros.core.files.paths import expanded, share_folder

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FORMAT = 1
METADATA_KEY = "girsdf"
BUNDLED = "gaze-yolo-demo"
GAZE_YOLO = "gaze-yolo"
RECURRENT = ("lstm", "gru")


@dataclass(frozen=True)
class Card:
    """A fusion network's card copies that of the Gaze-YOLO whose outputs it was trained on."""

    network: str
    classes: tuple[str, ...]
    size: int
    sigma_deg: float
    window_s: float
    credit: str = ""

    def metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps({"format": FORMAT, **asdict(self)})}

    def parameters(self) -> dict[str, float]:
        """The parameter values with which the graph gives the model input like its training's."""
        return {
            "eye_tracker.image_size": self.size,
            "gaze_alignment.window_s": self.window_s,
            "gaze_map.sigma_deg": self.sigma_deg,
            "gaze_map.size": self.size,
        }


def open_gaze_yolo(model: str, device: str) -> tuple["InferenceSession", Card]:
    bundled = share_folder() / "resource" / "models" / f"{BUNDLED}.onnx"
    path = bundled if model == BUNDLED else expanded(model)
    return _open("--model", path, device, (GAZE_YOLO,))


def open_recurrent(fusion: str) -> tuple["InferenceSession", Card]:
    return _open("--fusion", expanded(fusion), "cpu", RECURRENT)


def check_name(option: str, given: str, names: Sequence[str]) -> None:
    if given not in names and not expanded(given).is_file():
        choices = " or ".join(filter(None, [", ".join(names), "a trained model's path"]))
        raise UserError(
            f"{option} {given} names no file; give {choices}." + did_you_mean(given, names)
        )


def _open(
    option: str, path: Path, device: str, networks: tuple[str, ...]
) -> tuple["InferenceSession", Card]:
    check_name(option, str(path), ())
    session, card = _load(path.absolute(), device, path.stat().st_mtime_ns)
    if card.network not in networks:
        other = "--model" if card.network == GAZE_YOLO else "--fusion"
        raise UserError(f"{path} is a {card.network} network; give it to {other}, not {option}.")
    return session, card


@lru_cache(maxsize=4)
def _load(path: Path, device: str, _mtime_ns: int) -> tuple["InferenceSession", Card]:
    """`_mtime_ns` is part of the cache's key, so a file that is rewritten is loaded again."""
    from girsdf_ros.core.networks.inference import open_session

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
