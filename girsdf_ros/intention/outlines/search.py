"""The slow work for one look: what is at the gaze, and where the objects outlined before are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from girsdf_ros.core.apriltags import find_tags
from girsdf_ros.core.geometry import areas, warp_boxes, warp_points
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.intention.outlines.answers import STILL_SURE, SURE, answer_at
from girsdf_ros.intention.outlines.segmenter import Encoding, Mask
from girsdf_ros.intention.scorers.baseline import contain

CARD_AREA = 6.0
"""An outline round a tag is a card up to this many times the tag's area. Our widest has 4."""
REPEAT_OVERLAP = 0.3
"""A mask that overlaps an earlier one this much is of the same object."""
Picture = tuple[Pixels, Floats]
"""An image, and the transform from its pixels to those of the frame that is asked about."""


@dataclass(frozen=True)
class Shape:
    """In fractions of an object's box, so that it moves with that."""

    outline: list[Floats]
    middle: Floats


@dataclass
class Found:
    """In the pixels of the frame that was asked about. The first is at the gaze, if `at_gaze`."""

    confidence: float = 0.0
    at_gaze: bool = False
    boxes: list[Floats] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)


def search(
    encode: Callable[[], Encoding],
    to_frame: Floats,
    gaze: Floats,
    degree_px: float,
    known: Sequence[Floats],
    pictures: Sequence[Picture],
) -> Found:
    """`to_frame` is from the encoded image's pixels. `known` has a point inside each object that
    was outlined before. `pictures` are searched for the tags of our cards."""
    encoding, to_encoded, found = encode(), np.linalg.inv(to_frame), Found()
    masks: list[Mask] = []

    def box_of(mask: Mask) -> Floats:
        return warp_boxes(mask.box[None], to_frame)[0]

    def add(mask: Mask, score: float) -> None:
        corner, size = mask.box[:2], mask.box[2:] - mask.box[:2]
        masks.append(mask)
        found.boxes.append(box_of(mask))
        found.scores.append(score)
        outline = [(piece - corner) / size for piece in mask.outline]
        found.shapes.append(Shape(outline, (mask.core[0] - corner) / size))

    answer = answer_at(encoding, warp_points(gaze, to_encoded), degree_px / to_frame[0, 0])
    if answer and not _is_card(box_of(answer.mask), pictures):
        found.confidence, found.at_gaze = answer.confidence, answer.confidence >= STILL_SURE
        if found.at_gaze:
            add(answer.mask, answer.confidence)
    for point in known:
        mask = encoding.mask_at(warp_points(point, to_encoded))
        is_new = all(mask.overlap(other) < REPEAT_OVERLAP for other in masks)
        if mask.score >= SURE / 2 and not mask.is_empty and is_new:
            # Its score stays below SURE, so it can keep a known object and cannot make a new one.
            add(mask, min(mask.score, 0.99 * SURE))
    return found


def _is_card(box: Floats, pictures: Sequence[Picture]) -> bool:
    """Whether `box` is of a card, or of a part of its tag."""
    for image, to_frame in pictures:
        for tag in find_tags(image):
            corners = warp_points(tag.corners, to_frame)
            square = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
            holds_tag = contain(box[None], corners.mean(axis=0))[0]
            is_on_tag = contain(square[None], (box[:2] + box[2:]) / 2)[0]
            if (holds_tag or is_on_tag) and areas(box) < CARD_AREA * areas(square):
                return True
    return False
