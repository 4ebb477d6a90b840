"""A trained Gaze-YOLO (GIRSDF II-C) in ONNX Runtime: what goes in, and what its boxes mean."""

from dataclasses import dataclass

import cv2
import numpy as np

from girsdf_ros.core.geometry import from_centres, iou
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.model_card import open_gaze_yolo
from girsdf_ros.intention.objects.detectors.detector import MOST_OBJECTS, Detections

# The columns of a prediction box (Fig. 3). The box is its centre and size, in input pixels.
BOX, OBJECTNESS, VO, NV, GO, NG, CLASSES = slice(0, 4), 4, 5, 6, 7, 8, slice(9, None)
STRIDES = (8, 16, 32)
SAME_OBJECT_IOU = 0.45
"""Lower than a detector's, since a second box on an object would take half of its gaze."""
PADDING = (114, 114, 114, 0)
"""Grey, and no gaze."""


@dataclass(frozen=True)
class ScoredDetections:
    detections: Detections
    view: Floats
    grasp: Floats


class GazeYoloNetwork:
    def __init__(self, model: str, device: str) -> None:
        self._session, self.card = open_gaze_yolo(model, device)
        self.provider: str = self._session.get_providers()[0]

    def __call__(self, image: Pixels, gaze_map: Pixels, min_score: float) -> ScoredDetections:
        """Both pictures have the card's size as their long side; boxes are in their pixels."""
        batch = network_input(image, gaze_map, self.card.size)[None]
        rows = self._session.run(None, {"input": batch})[0][0]
        return suppress(rows, self.card.classes, min_score)


def input_side(size: int) -> int:
    return -(-size // STRIDES[-1]) * STRIDES[-1]


def network_input(image: Pixels, gaze_map: Pixels, size: int) -> Pixels:
    """Blue, green, red and gaze, at the top left of a square."""
    channels = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    channels[..., 3] = gaze_map
    below, beside = (input_side(size) - length for length in gaze_map.shape)
    padded = cv2.copyMakeBorder(channels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=PADDING)
    return np.asarray(padded, dtype=np.uint8)


def suppress(rows: Floats, classes: tuple[str, ...], min_score: float) -> ScoredDetections:
    """NMS that keeps every instance of a class, each as the mean of the boxes that agree on it."""
    rows = rows[rows[:, OBJECTNESS] >= min_score].astype(float)
    scores = rows[:, OBJECTNESS] * rows[:, CLASSES].max(axis=1)
    boxes = from_centres(rows[:, BOX])
    rectangles = np.hstack([boxes[:, :2], rows[:, 2:4]]).tolist()
    kept = list(cv2.dnn.NMSBoxes(rectangles, scores.tolist(), min_score, SAME_OBJECT_IOU))
    kept = kept[:MOST_OBJECTS]
    weights = (iou(boxes[kept], boxes) > SAME_OBJECT_IOU) * scores
    mean = weights @ rows / weights.sum(axis=1, keepdims=True).clip(1e-9)
    view = mean[:, VO] / (mean[:, VO] + mean[:, NV]).clip(1e-9)
    wanted = mean[:, GO] / (mean[:, GO] + mean[:, NG]).clip(1e-9)
    # GO means "is the target, and is wanted", while `grasp` is "wanted, if it is the target".
    # The floor keeps the ratio of two small scores from passing for a wish.
    grasp = (wanted / view.clip(0.5)).clip(0, 1)
    labels = [classes[index] for index in mean[:, CLASSES].argmax(axis=1)]
    detections = Detections(from_centres(mean[:, BOX]), scores[kept], labels)
    return ScoredDetections(detections, view, grasp)
