"""Average precision of boxes, as COCO defines it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from girsdf_ros.core.geometry import iou
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.labels import plain

if TYPE_CHECKING:
    from girsdf_ros.intention.objects.detectors.detector import Detections

RECALLS = np.arange(101) / 100
Picture = tuple["Detections", Sequence[SceneObject]]
"""What was found in a picture, and what is labelled in it."""


def average_precision(pictures: Iterable[Picture], min_iou: float) -> float:
    """The mean over the labelled classes; NaN if nothing is labelled."""
    labelled: Counter[str] = Counter()
    claims: defaultdict[str, list[tuple[float, bool]]] = defaultdict(list)
    for found, truth in pictures:
        labelled.update(plain(item.label) for item in truth)
        for label, score, hit in _claims(found, truth, min_iou):
            claims[label].append((score, hit))
    areas = [_area(claims[label], count) for label, count in labelled.items()]
    return float(np.mean(areas)) if areas else math.nan


def _claims(
    found: "Detections", truth: Sequence[SceneObject], min_iou: float
) -> Iterator[tuple[str, float, bool]]:
    """Each box's label, score and whether it is right. Boxes are matched in order of score, and
    each labelled object at most once."""
    overlaps = iou(found.boxes, np.array([item.box for item in truth]).reshape(-1, 4))
    classes = np.array([plain(item.label) for item in truth], dtype=object)
    for row in np.argsort(-found.scores, kind="stable"):
        label = plain(found.labels[row])
        candidates = overlaps[row] * (classes == label)
        hit = bool(candidates.max(initial=0) >= min_iou)
        if hit:
            overlaps[:, candidates.argmax()] = 0
        yield label, float(found.scores[row]), hit


def _area(claims: list[tuple[float, bool]], labelled: int) -> float:
    hits = np.cumsum([hit for _, hit in sorted(claims, key=lambda claim: -claim[0])])
    precision = hits / np.arange(1, len(hits) + 1)
    envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0.0)
    return float(envelope[np.searchsorted(hits / labelled, RECALLS)].mean())
