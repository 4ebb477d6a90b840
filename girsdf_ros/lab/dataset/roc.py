"""ROC curves: their area, and GazeEMD's threshold (Eq. 5)."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Floats

Evidence = tuple[NDArray[np.float32], NDArray[np.bool_]]
"""For each object in each frame, its score and whether it is the trial's target."""


def pool(parts: Iterable[Mapping[str, Evidence]]) -> dict[str, Evidence]:
    """Joins each label's evidence. Labels without both targets and non-targets are left out."""
    lists = defaultdict(list)
    for part in parts:
        for label, evidence in part.items():
            lists[label].append(evidence)
    joined = {
        label: (np.concatenate([e[0] for e in found]), np.concatenate([e[1] for e in found]))
        for label, found in lists.items()
    }
    return {label: e for label, e in joined.items() if e[1].any() and not e[1].all()}


def emd_thresholds(parts: Iterable[Mapping[str, Evidence]]) -> dict[str, float]:
    """Eq. 5 for each label where it beats chance. The scores are distances, negated."""
    cuts = {label: best_threshold(evidence) for label, evidence in pool(parts).items()}
    return {label: -cut for label, cut in cuts.items() if not math.isnan(cut)}


def area_under_curve(evidence: Evidence) -> float:
    """How often a target outscores another object; a tie counts half."""
    scores, is_target = evidence
    targets, others = np.sort(scores[is_target]), np.sort(scores[~is_target])
    beaten = others.searchsorted(targets, "left") + others.searchsorted(targets, "right")
    return float(beaten.mean() / 2 / len(others))


def best_threshold(evidence: Evidence) -> float:
    """The score to exceed for the most TPR - FPR; NaN where none beats chance."""
    scores, is_target = evidence
    targets, others = np.sort(scores[is_target]), np.sort(scores[~is_target])
    cuts = targets[np.isfinite(targets)]
    passed_by: Floats = others.searchsorted(cuts) / len(others)
    gain = passed_by - targets.searchsorted(cuts) / len(targets)
    if gain.max(initial=0) <= 0:
        return math.nan
    # Any cut down to the next lower score does as well, and half way leaves room on both sides.
    cut = float(cuts[gain.argmax()])
    lower = scores[np.isfinite(scores) & (scores < cut)]
    return (cut + float(lower.max())) / 2 if len(lower) else float(np.nextafter(cut, -math.inf))
