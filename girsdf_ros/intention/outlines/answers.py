"""Asks the segmenter what a look is on, and judges how sure its answer is."""

import math
from dataclasses import dataclass

import numpy as np

from girsdf_ros.core.records import Floats
from girsdf_ros.intention.outlines.segmenter import Encoding, Mask

SURE, STILL_SURE, SOMETHING = 0.6, 0.5, 0.2
"""The confidence that makes a new object, that keeps a known one, and that is an unclear one."""
CHECKS = 3
"""A whole object comes back from anywhere inside it, so this many more points are tried."""
REACH_DEG, AROUND = 1.5, 6
"""Gaze often just misses a small thing. On bare table, a ring of points this far out is tried."""
LARGEST_DEG = 45.0
"""Nothing that a hand could hold spans more than this, even from close by."""


@dataclass(frozen=True)
class Answer:
    mask: Mask
    confidence: float


def answer_at(encoding: Encoding, gaze: Floats, degree_px: float) -> Answer | None:
    """None if there is nothing there that could be picked up."""
    point, mask = gaze, encoding.mask_at(gaze)
    if mask.score < SOMETHING:
        angles = np.arange(AROUND) * math.tau / AROUND
        ring = gaze + REACH_DEG * degree_px * np.column_stack([np.cos(angles), np.sin(angles)])
        point, mask = max(((p, encoding.mask_at(p)) for p in ring), key=lambda each: each[1].score)
    too_large = (mask.box[2:] - mask.box[:2]).max() > LARGEST_DEG * degree_px
    if mask.score < SOMETHING or mask.is_empty or too_large:
        return None
    return Answer(mask, (mask.score + _agreement(encoding, mask, point)) / 2)


def _agreement(encoding: Encoding, mask: Mask, first: Floats) -> float:
    asked, total = [first], 0.0
    for _ in range(CHECKS):
        gaps = np.linalg.norm(mask.core[:, None] - asked, axis=2).min(axis=1)
        asked.append(mask.core[gaps.argmax()])
        again = encoding.mask_at(asked[-1])
        total += again.score * again.overlap(mask)
    return total / CHECKS
