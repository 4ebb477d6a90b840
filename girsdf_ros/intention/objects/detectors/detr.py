"""DETR-R50 (Carion et al., 2020), the default detector."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.files.paths import cache_folder
from girsdf_ros.core.geometry import from_centres
from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.core.networks.inference import open_session, uses_cuda
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.labels import COCO, COCO_IDS
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.detectors.detr_ranges import RANGES

REPOSITORY = "facebook/detr-resnet-50"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
GRAPH_VERSION = 2
"""Part of the cached file's name; raise it when detr_graph.py or detr_ranges.py changes."""


class Detr:
    labels: Sequence[str] = COCO

    def __init__(self, device: str) -> None:
        path = cached_model(int8=not uses_cuda(device))
        try:
            self._session = open_session(path, device)
        except UserError as error:
            if error.__cause__ is None:
                raise
            raise UserError(f"The cached {path} is damaged; delete it and run again.") from error
        self.provider: str = self._session.get_providers()[0]

    def __call__(self, image: Pixels, min_score: float) -> Detections:
        height, width = image.shape[:2]
        probabilities, boxes = self._session.run(None, network_input(image))
        probabilities = probabilities[:, COCO_IDS].astype(float)
        scores = probabilities.max(axis=1)
        found = scores >= min_score
        return Detections(
            from_centres(boxes[found] * np.array([width, height, width, height], dtype=float)),
            scores[found],
            [COCO[index] for index in probabilities[found].argmax(axis=1)],
        )


def network_input(image: Pixels) -> dict[str, NDArray[Any]]:
    rows, columns = (-(-side // 32) for side in image.shape[:2])
    return {"image": image, "position": _position_code(rows, columns).astype(np.float32)}


def cached_model(int8: bool = True) -> Path:
    """The ONNX file, made from the hub's weights on first use. CUDA has no int8 convolution."""
    precision = "int8" if int8 else "fp32"
    path = cache_folder() / f"detr-r50-{REVISION[:8]}-v{GRAPH_VERSION}-{precision}.onnx"
    if not path.is_file():
        # Slow to import, and needed only this once.
        from girsdf_ros.intention.objects.detectors.detr_graph import build_detr

        model = build_detr(published_weights(), RANGES if int8 else None)
        with whole_or_nothing(path) as draft:
            draft.write_bytes(model.SerializeToString())
    return path


def published_weights() -> dict[str, NDArray[Any]]:
    from safetensors.numpy import load_file

    return load_file(weights_file(REPOSITORY, REVISION, ", or give --detector a YOLO ONNX file"))


@lru_cache(4)
def _position_code(rows: int, columns: int) -> Floats:
    """DETR's sine code of each cell of the backbone's output: 128 numbers for y, 128 for x."""
    y, x = np.mgrid[1 : rows + 1, 1 : columns + 1]
    turns = np.column_stack([y.ravel() / rows, x.ravel() / columns])
    angles = 2 * np.pi * turns[..., None] / 10000 ** (np.arange(64) / 64)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, 256)
