"""A YOLO ONNX file as Ultralytics or YOLOX exports it. The output's shape tells them apart."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path

import cv2
import numpy as np
import yaml

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.documents import check_yaml
from girsdf_ros.core.geometry import from_centres
from girsdf_ros.core.networks.inference import open_session
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.labels import COCO
from girsdf_ros.intention.objects.detectors.detector import Detections

STRIDES = (8, 16, 32)
DYNAMIC_SIZE = 416
PADDING = 114


class Layout(Enum):
    ULTRALYTICS = auto()
    """One column for each candidate: centre, size, class scores."""
    ULTRALYTICS_V5 = auto()
    """One row for each of a cell's three anchors: centre, size, objectness, class scores."""
    ULTRALYTICS_FINAL = auto()
    """One row for each object, after NMS: corners, score, class number."""
    YOLOX = auto()
    """One row for each cell: centre, size, objectness, class scores."""
    YOLOX_RAW = auto()
    """As YOLOX, but the centre and the log of the size are in cells. It is YOLOX's default."""


class Yolo:
    def __init__(self, path: Path, device: str) -> None:
        self._session = open_session(path, device)
        self.provider: str = self._session.get_providers()[0]
        try:
            self._inspect()
        except Exception as error:  # An unknown network can fail in any way.
            raise UserError(
                f"{path} is no YOLO detector in the Ultralytics or YOLOX layout ({error}); "
                "export a detection model for one image at a time."
            ) from error

    def _inspect(self) -> None:
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4:
            raise ValueError("its input is not one image")
        self._input = inputs[0]
        self._size = [n if isinstance(n, int) else DYNAMIC_SIZE for n in self._input.shape[2:]]
        listed = self._session.get_modelmeta().custom_metadata_map.get("names", "")
        check_yaml(listed.encode())
        names = yaml.safe_load(listed)
        self.labels: Sequence[str] = [str(names[i]) for i in range(len(names))] if names else COCO

        height, width = self._size
        self._cells = np.array(
            [(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)],
            dtype=float,
        )
        output = self._run(np.zeros((height, width, 3)))
        classes, cells = len(self.labels), len(self._cells)
        if output.shape == (cells, 5 + classes):
            in_pixels = np.median(output[:, 0]) > width / 4
            self._layout = Layout.YOLOX if in_pixels else Layout.YOLOX_RAW
        elif output.shape == (3 * cells, 5 + classes):
            self._layout = Layout.ULTRALYTICS_V5
        elif output.ndim == 2 and output.shape[1] == 6 and names:
            self._layout = Layout.ULTRALYTICS_FINAL
        elif output.ndim == 2 and output.shape[0] == 4 + classes:
            self._layout = Layout.ULTRALYTICS
        else:
            known = f"its {classes} names" if names else "COCO, and it has no `names` metadata"
            raise ValueError(f"an output of shape {output.shape} does not fit {known}")

    def __call__(self, image: Pixels, min_score: float) -> Detections:
        scale = min(self._size[0] / image.shape[0], self._size[1] / image.shape[1])
        resized = cv2.resize(image, None, fx=scale, fy=scale)
        canvas = np.full((*self._size, 3), PADDING, np.uint8)
        canvas[: resized.shape[0], : resized.shape[1]] = resized
        takes_bgr_bytes = self._layout in (Layout.YOLOX, Layout.YOLOX_RAW)
        output = self._run(canvas.astype(float) if takes_bgr_bytes else canvas[..., ::-1] / 255)
        boxes, scores, classes = self._decode(output)
        found = scores >= min_score
        labels = [self.labels[int(index)] for index in classes[found]]
        return Detections(boxes[found] / scale, scores[found], labels)

    def _run(self, picture: Floats) -> Floats:
        kind = np.float16 if "float16" in self._input.type else np.float32
        batch = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], dtype=kind)
        return np.asarray(self._session.run(None, {self._input.name: batch})[0][0], dtype=float)

    def _decode(self, output: Floats) -> tuple[Floats, Floats, np.ndarray]:
        if self._layout is Layout.ULTRALYTICS_FINAL:
            return output[:, :4], output[:, 4], output[:, 5]
        if self._layout is Layout.ULTRALYTICS:
            boxes, scores = output[:4].T, output[4:].T
        else:
            boxes, scores = output[:, :4], output[:, 4:5] * output[:, 5:]
        if self._layout is Layout.YOLOX_RAW:
            boxes = np.hstack([boxes[:, :2] + self._cells[:, :2], np.exp(boxes[:, 2:])])
            boxes *= self._cells[:, 2:]
        return from_centres(boxes), scores.max(axis=1), scores.argmax(axis=1)
