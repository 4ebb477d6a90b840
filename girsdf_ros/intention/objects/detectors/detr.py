"""DETR-R50 (Carion et al., 2020), the default detector."""

from collections.abc import Sequence

import numpy as np

from girsdf_ros.core.geometry import from_centres
from girsdf_ros.core.networks.published import PublishedNetwork
from girsdf_ros.core.records import Pixels
from girsdf_ros.intention.labels import COCO, COCO_IDS
from girsdf_ros.intention.objects.detectors.detector import Detections

DETR = PublishedNetwork("detr-r50", otherwise=", or give --detector a YOLO ONNX file")


class Detr:
    labels: Sequence[str] = COCO

    def __init__(self, device: str) -> None:
        self._session = DETR.open(device)
        self.provider: str = self._session.get_providers()[0]

    def __call__(self, image: Pixels, min_score: float) -> Detections:
        height, width = image.shape[:2]
        probabilities, boxes = self._session.run(None, {"image": image})
        probabilities = probabilities[:, COCO_IDS].astype(float)
        scores = probabilities.max(axis=1)
        found = scores >= min_score
        return Detections(
            from_centres(boxes[found] * np.array([width, height, width, height], dtype=float)),
            scores[found],
            [COCO[index] for index in probabilities[found].argmax(axis=1)],
        )
