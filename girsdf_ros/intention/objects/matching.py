"""Decides which of a detector's boxes are objects that are tracked already."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from girsdf_ros.core.geometry import areas, clip_boxes, iou
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.track import Track, stacked

SAME_LABEL_IOU, OTHER_LABEL_IOU = 0.2, 0.5
DUPLICATE_IOU = 0.3


def match(detections: Detections, tracks: list[Track], size: tuple[int, int]) -> dict[int, Track]:
    """The track of each row of `detections` that has one."""
    overlap = iou(detections.boxes, clip_boxes(stacked([t.pending_box for t in tracks]), *size))
    known = np.array([track.label for track in tracks], dtype=str)
    same = np.array(detections.labels, dtype=str)[:, None] == known
    allowed = overlap >= np.where(same, SAME_LABEL_IOU, OTHER_LABEL_IOU)
    # Tracks that the last result found are preferred. Otherwise a track left over from a stray box
    # could take their object, which would change the object's id.
    current = np.array([track.misses == 0 for track in tracks])
    merit = allowed * (overlap + 0.5 * same + 0.25 * current) * detections.scores[:, None]
    rows, columns = linear_sum_assignment(merit, maximize=True)
    return {int(r): tracks[c] for r, c in zip(rows, columns, strict=True) if allowed[r, c]}


def is_duplicate(detections: Detections, row: int, tracks: list[Track]) -> bool:
    """Whether a box is a part of a known object, or a looser box around it. Tracking both would
    split the object's gaze, so that neither could be committed to."""
    label, box, scores = detections.labels[row], detections.boxes[row], detections.scores
    better = (np.array(detections.labels) == label) & (scores > scores[row])
    seen = [track.pending_box for track in tracks if track.label == label and not track.misses]
    others = stacked([*detections.boxes[better], *seen])
    overlap, area, other_areas = iou(box[None], others)[0], areas(box), areas(others)
    # Where one box is wholly inside the other, their IoU is the ratio of their areas.
    nested = np.minimum(other_areas, area) / np.maximum(other_areas, area).clip(1)
    return bool(((overlap > DUPLICATE_IOU) & (overlap > 0.75 * nested)).any())
