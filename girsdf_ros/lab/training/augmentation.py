"""Random augmentation of training examples, and the network's input for one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from girsdf_ros.core.config.settings import GazeMapSettings
from girsdf_ros.core.geometry import areas, clip_boxes
from girsdf_ros.core.records import Action, AlignedGaze, FrameInfo, Gaze, HeadMotion, Pixels
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.intention.gaze_yolo.network import PADDING, network_input
from girsdf_ros.intention.model_card import Card
from girsdf_ros.lab.training.examples import Example

BORROWED_GAZE, NO_GAZE, AROUND_GAZE = 0.6, 0.03, 0.85
"""The probabilities of taking another trial's gaze, of having none, and of cropping near it."""
MAX_SIZE_RATIO = 1.4
ZOOM = 1.2
OFFSET_DEG = 0.35
MIN_VISIBLE_SHARE = 0.3


class Augmenter:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._donors: dict[str, list[Example]] = defaultdict(list)
        for example in examples:
            if example.action and len(example.gaze):
                self._donors[example.labels[example.target]].append(example)

    def __call__(
        self, example: Example, side: int, rng: np.random.Generator
    ) -> tuple[Pixels, Example]:
        """Returns a square crop of the picture, and the example in that crop's pixels."""
        if rng.random() < NO_GAZE:
            example = replace(example, gaze=np.empty((0, 2)))
        elif example.action is not Action.NONE and rng.random() < BORROWED_GAZE:
            example = self._borrow_gaze(example, rng)
        picture = example.picture()
        size = np.array(picture.shape[1::-1])

        zoom = ZOOM ** rng.uniform(-1, 1) * np.array([rng.choice([-1, 1]), 1])
        centre = rng.uniform(0, size)
        if len(example.gaze) and rng.random() < AROUND_GAZE:
            centre = np.median(example.gaze, axis=0) + rng.uniform(-0.3, 0.3, 2) * side
        margin = np.minimum(0.45 * side / zoom[1], size / 2)
        shift = side / 2 - zoom * centre.clip(margin, size - margin)

        # Colour may be what tells two classes apart, so brightness varies more than tint.
        light = 1.3 ** rng.uniform(-1, 1) * rng.uniform(0.93, 1.07, 3)
        lit = cv2.transform(picture, np.c_[np.diag(light), [rng.normal(0, 8)] * 3])
        # Box coordinates start at a pixel's edge, and OpenCV's and gaze's start at its centre.
        centred = shift + (zoom - 1) / 2
        matrix = np.column_stack([np.diag(zoom), centred])
        square = cv2.warpAffine(lit, matrix, (side, side), borderValue=PADDING)

        boxes = np.sort(example.boxes.reshape(-1, 2, 2) * zoom + shift, axis=1).reshape(-1, 4)
        offset = rng.normal(0, example.focal_px * np.radians(OFFSET_DEG), 2)
        moved = replace(example, boxes=boxes, gaze=example.gaze * zoom + centred + offset)
        return np.asarray(square, dtype=np.uint8), clipped(moved, side, side)

    def _borrow_gaze(self, example: Example, rng: np.random.Generator) -> Example:
        """Moves another trial's gaze onto an object of the same class and a similar size.

        Each scene has one target, so a network could otherwise memorise scenes and ignore gaze.
        """
        row = int(rng.integers(len(example.labels))) if example.labels else -1
        donors = self._donors.get(example.labels[row]) if row >= 0 else None
        if not donors:
            return example
        box = example.boxes[row]
        for index in rng.integers(len(donors), size=8):
            donor = donors[index]
            source = donor.boxes[donor.target]
            stretch = (box[2:] - box[:2] + 1) / (source[2:] - source[:2] + 1)
            if np.abs(np.log(stretch)).max() < np.log(MAX_SIZE_RATIO):
                gaze = (donor.gaze - source[:2]) * stretch + box[:2]
                rate_hz, action = donor.gaze_rate_hz, donor.action
                return replace(example, gaze=gaze, gaze_rate_hz=rate_hz, target=row, action=action)
        return example


def clipped(example: Example, width: int, height: int) -> Example:
    """Clips the boxes to the picture, and drops those that are mostly outside it."""
    boxes = clip_boxes(example.boxes, width, height)
    rows = np.flatnonzero(areas(boxes) > MIN_VISIBLE_SHARE * areas(example.boxes)).tolist()
    target = rows.index(example.target) if example.target in rows else -1
    labels = [example.labels[row] for row in rows]
    return replace(example, boxes=boxes[rows], labels=labels, target=target)


def with_gaze_map(picture: Pixels, example: Example, card: Card, size: int) -> Pixels:
    """The network's input: the picture and its gaze map. `size` is the picture's long side."""
    info = FrameInfo(0.0, picture.shape[1], picture.shape[0], example.focal_px)
    gaze, still = Gaze(np.zeros(len(example.gaze)), example.gaze), np.eye(3)[None]
    motion = HeadMotion(np.zeros(1), still)
    aligned = AlignedGaze(info, gaze, example.gaze_rate_hz, card.window_s, motion)
    gaze_map = GazeMapper(GazeMapSettings(card.sigma_deg, size)).step(aligned)
    return network_input(picture, gaze_map.image, size)
