"""The pictures to fit on, each encoded once and kept in a folder.

Each is square, with an id for each pixel: 0 for unknown, `piles.NOTHING`, or an object's.
"""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Pixels
from girsdf_ros.intention.outlines.segmenter import ENCODER
from tools.fit_segmenter import network
from tools.fit_segmenter.network import SIDE
from tools.fit_segmenter.piles import NOTHING, lay_table
from tools.fit_segmenter.render import render
from tools.fit_segmenter.variation import varied

RENDERED, BOXED, MASKED = "rendered", "boxed", "masked"
open_encoder, load_sam = cache(ENCODER.open), cache(network.load_sam)


@dataclass(frozen=True)
class Picture:
    kind: str
    source: Path
    """A photograph; for a rendered picture, the folder of photographs that its prints come from."""
    number: int

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.source.stem}-{self.number}.pt"


def prepare(folder: Path, picture: Picture) -> Path:
    """Its file, which has the encoder's three outputs and then the ids."""
    if (path := folder / picture.name).exists():
        return path
    torch.set_num_threads(1)
    torch.manual_seed(seed := crc32(picture.name.encode()))
    rng = np.random.default_rng(seed)
    if picture.kind == RENDERED:
        image, ids = varied(*render(lay_table(rng), _photos(picture.source), rng), 1.12, rng)
    else:
        read = _boxed if picture.kind == BOXED else _masked
        image, ids = varied(*read(picture.source), rng.uniform(0.8, 1.7), rng)
    pixels = image.permute(1, 2, 0).contiguous().numpy()
    features = open_encoder("auto").run(None, {"image": pixels})
    with whole_or_nothing(path) as draft:
        torch.save([*(torch.tensor(part).half() for part in features), ids], draft)
    return path


@cache
def _photos(folder: Path) -> list[Pixels]:
    return [np.asarray(cv2.imread(str(file)), np.uint8) for file in sorted(folder.glob("*.jpg"))]


@cache
def _boxed(file: Path) -> tuple[Tensor, Tensor]:
    """A photograph with a boxes.csv beside it. The unadapted model outlines what is in each box."""
    with file.with_name("boxes.csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["image"] == file.name]
    columns = ("centre_x", "centre_y", "width", "height")
    boxes = np.reshape([[float(row[name]) for name in columns] for row in rows], (-1, 4))
    # Small things lie in front, so they are drawn last.
    boxes = boxes[np.argsort(-boxes[:, 2] * boxes[:, 3])]
    photo = np.asarray(cv2.imread(str(file)), np.uint8)
    share = np.array(photo.shape[1::-1]) / max(photo.shape)
    corners = (boxes[:, None, :2] + boxes[:, None, 2:] * [[-0.5], [0.5]] - 0.5) * share + 0.5
    image, ids = _squared(photo, cv2.INTER_AREA), torch.zeros(SIDE, SIDE, dtype=torch.uint8)
    model: Any = load_sam()
    with torch.no_grad():
        features = network.encode(model, image[None].float())
        for number, box in enumerate(torch.tensor(corners).float(), NOTHING + 1):
            mask = network.decode(model, *features, box[None])[0]
            ids[functional.interpolate(mask[None], SIDE, mode="bilinear")[0, 0] > 0] = number
    return image, ids


def _masked(file: Path) -> tuple[Tensor, Tensor]:
    """A photograph in images/, with a PNG of its ids in masks/."""
    photo = np.asarray(cv2.imread(str(file)), np.uint8)
    ids = cv2.imread(str(file.parents[1] / "masks" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE)
    ids = np.asarray(ids, np.uint8)[..., None]
    return _squared(photo, cv2.INTER_AREA), _squared(ids, cv2.INTER_NEAREST_EXACT)[0]


def _squared(image: Pixels, method: int) -> Tensor:
    height, width = image.shape[:2]
    rows, columns = (max(height, width) - length for length in (height, width))
    margins = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0)
    square = cv2.resize(np.pad(image, margins), (SIDE, SIDE), interpolation=method)
    return torch.tensor(square.reshape(SIDE, SIDE, -1)).permute(2, 0, 1)
