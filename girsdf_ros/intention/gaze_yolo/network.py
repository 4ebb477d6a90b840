"""A trained Gaze-YOLO (GIRSDF II-C) in ONNX Runtime: builds its input, and decodes its output."""

from dataclasses import dataclass

import cv2
import numpy as np

from girsdf_ros.core.geometry import from_centres, iou
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.model_card import open_gaze_yolo
from girsdf_ros.intention.objects.detectors.detector import Detections, best_boxes

# The columns of a prediction box (Fig. 3). BOX is the centre and size, in input pixels. VO and NV
# score "viewed" and "not viewed"; GO and NG score "to be grasped" and "not to be grasped".
BOX, OBJECTNESS, VO, NV, GO, NG, CLASSES = slice(0, 4), 4, 5, 6, 7, 8, slice(9, None)
STRIDES = (8, 16, 32)
SAME_OBJECT_IOU = 0.45
"""Lower than a detector's, since two boxes on one object would each get half of its gaze."""
PADDING = (114, 114, 114, 0)
"""Grey in the colour channels, and zero in the gaze channel."""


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
        """The long side of both pictures must be the card's size. Boxes are in their pixels."""
        batch = network_input(image, gaze_map, self.card.size)[None]
        rows = self._session.run(None, {"input": batch})[0][0]
        return suppress(rows, self.card.classes, min_score)


def input_side(size: int) -> int:
    return -(-size // STRIDES[-1]) * STRIDES[-1]


def network_input(image: Pixels, gaze_map: Pixels, size: int) -> Pixels:
    """Stacks blue, green, red and gaze, and pads them to a square below and on the right."""
    channels = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    channels[..., 3] = gaze_map
    below, beside = (input_side(size) - length for length in gaze_map.shape)
    padded = cv2.copyMakeBorder(channels, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=PADDING)
    return np.asarray(padded, dtype=np.uint8)


def suppress(rows: Floats, classes: tuple[str, ...], min_score: float) -> ScoredDetections:
    """NMS that keeps every instance of a class, as the weighted mean of its overlapping boxes."""
    rows = rows[rows[:, OBJECTNESS] >= min_score].astype(float)
    scores = rows[:, OBJECTNESS] * rows[:, CLASSES].max(axis=1)
    boxes = from_centres(rows[:, BOX])
    kept = best_boxes(boxes, scores, min_score, SAME_OBJECT_IOU)
    weights = (iou(boxes[kept], boxes) > SAME_OBJECT_IOU) * scores
    mean = weights @ rows / weights.sum(axis=1, keepdims=True).clip(1e-9)
    view = mean[:, VO] / (mean[:, VO] + mean[:, NV]).clip(1e-9)
    wanted = mean[:, GO] / (mean[:, GO] + mean[:, NG]).clip(1e-9)
    # GO means "is the target, and is wanted", while `grasp` is "wanted, if it is the target".
    # The floor of 0.5 keeps two small scores from giving a high ratio.
    grasp = (wanted / view.clip(0.5)).clip(0, 1)
    labels = [classes[index] for index in mean[:, CLASSES].argmax(axis=1)]
    detections = Detections(from_centres(mean[:, BOX]), scores[kept], labels)
    return ScoredDetections(detections, view, grasp)
