"""The interface that every detector has, and the result that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from girsdf_ros.core.records import Floats, Pixels

SAME_OBJECT_IOU = 0.6
MOST_OBJECTS = 100


@dataclass(frozen=True)
class Detections:
    boxes: Floats
    scores: Floats
    labels: Sequence[str]

    def __getitem__(self, rows: Sequence[int]) -> "Detections":
        rows = list(rows)
        return Detections(self.boxes[rows], self.scores[rows], [self.labels[i] for i in rows])

    def distinct(self) -> "Detections":
        """Keeps the best box of each object, whatever the labels; best first."""
        return self[best_boxes(self.boxes, self.scores, 0, SAME_OBJECT_IOU)]


def best_boxes(boxes: Floats, scores: Floats, min_score: float, max_iou: float) -> list[int]:
    """Non-maximum suppression: the rows that it keeps, best first."""
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist()
    return list(cv2.dnn.NMSBoxes(rectangles, scores.tolist(), min_score, max_iou))[:MOST_OBJECTS]


class Detector(Protocol):
    labels: Sequence[str]
    provider: str

    def __call__(self, image: Pixels, min_score: float) -> Detections:
        """Boxes are in the pixels of `image`, which is BGR."""
