"""Fits a wearer's profile to their prompted looks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Floats
from girsdf_ros.intention.scorers.baseline import last_look
from girsdf_ros.intention.scorers.dwell import STEADY_WINDOW_S, Dwell, spread_of
from girsdf_ros.intention.scorers.gazeemd import distances, threshold_key, write_thresholds
from girsdf_ros.lab.calibration.looks import Look
from girsdf_ros.lab.dataset.roc import emd_thresholds

LEAST_LOOKS = 6
LARGEST_ERROR_DEG = 10.0
ERROR_MARGIN, LEAST_ERROR_DEG = 1.3, 1.0
"""The measured error is raised by this margin, since glasses slip and distances vary in use."""
STEADY_MARGIN, LEAST_STEADY_DEG = 2.0, 0.5
LONGEST_DWELL_S = 3.0
EMD_EVERY = 5
"""Only every fifth frame is used: the EMD is costly, and successive frames share most gaze."""


@dataclass(frozen=True)
class Fit:
    values: dict[str, object]
    error_before_deg: float
    error_after_deg: float
    """Medians over the looks, each corrected by an offset that was fitted without it."""


def fit_profile(looks: Sequence[Look], settings: GazeYoloSettings) -> Fit:
    """Also shifts the gaze in `looks` by the fitted offset."""
    if len(looks) < LEAST_LOOKS:
        raise UserError(
            f"Only {len(looks)} grasp or view trials have gaze and their object's box, and "
            f"{LEAST_LOOKS} are needed. Record more, with config/calibration.yaml."
        )
    misses = [look.misses_deg() for look in looks]
    middles = np.array([np.median(miss, axis=0) for miss in misses])
    offset = np.median(middles, axis=0)
    held_out = np.array([np.median(np.delete(middles, n, 0), axis=0) for n in range(len(looks))])
    before, after = _median_length(middles), _median_length(middles - held_out)
    if after > LARGEST_ERROR_DEG or np.abs(offset).max() > LARGEST_ERROR_DEG:
        raise UserError(
            f"Gaze is typically {before:.0f} degrees from the prompted object, too far for an "
            "offset. Check that the labels belong to this recording, and the glasses' fit."
        )
    if after >= before:
        offset, held_out, after = offset * 0, held_out * 0, before

    # In two dimensions, a Gaussian's median distance is this many times its deviation.
    deviation = _median_length(np.vstack([m - o for m, o in zip(misses, held_out, strict=True)]))
    deviation /= math.sqrt(2 * math.log(2))
    for look in looks:
        look.shift(offset)
    settings = replace(
        settings,
        gaze_error_deg=float(np.clip(ERROR_MARGIN * deviation, LEAST_ERROR_DEG, LARGEST_ERROR_DEG)),
        steady_deg=_steady_deg(looks, settings),
    )
    numbers = {
        "offset_x_deg": offset[0],
        "offset_y_deg": offset[1],
        "gaze_error_deg": settings.gaze_error_deg,
        "steady_deg": settings.steady_deg,
        "grasp_dwell_s": _grasp_dwell_s(looks, settings),
    }
    values: dict[str, object] = {name: round(float(n), 2) + 0.0 for name, n in numbers.items()}
    return Fit(values | {"emd_thresholds": _emd_thresholds(looks, settings)}, before, after)


def _median_length(vectors: Floats) -> float:
    return float(np.median(np.linalg.norm(vectors, axis=1)))


def _steady_deg(looks: Sequence[Look], settings: GazeYoloSettings) -> float:
    """Well above the spread of this wearer's gaze when they want something."""
    spreads = [
        spread_of(a.gaze.between(a.info.time - STEADY_WINDOW_S, a.info.time).tracked().xy)
        / a.info.pixels(1)
        for look in looks
        if look.is_grasp
        for a, _, _ in look.settled()
    ]
    if not spreads:
        return settings.steady_deg
    steady_deg = STEADY_MARGIN * np.percentile(spreads, 75)
    return float(np.clip(steady_deg, LEAST_STEADY_DEG, 2 * settings.steady_deg))


def _grasp_dwell_s(looks: Sequence[Look], settings: GazeYoloSettings) -> float:
    """The dwell that nine in ten of this wearer's views stay under, but at least the default."""
    peaks = []
    for look in (look for look in looks if not look.is_grasp):
        dwell, peak = Dwell(replace(settings, grasp_dwell_s=LONGEST_DWELL_S)), 0.0
        for aligned, objects in look.frames:
            dwell(objects, aligned, np.zeros(len(objects)))
            peak = max(peak, dwell.dwell_s.get(look.case.trial.object_id, 0.0))
        peaks.append(peak)
    needed = float(np.percentile(peaks, 90)) if peaks else 0.0
    return max(settings.grasp_dwell_s, min(needed, LONGEST_DWELL_S))


def _emd_thresholds(looks: Sequence[Look], settings: GazeYoloSettings) -> str:
    """GazeEMD's Eq. 5, for each label that was both looked at and not."""
    evidence = defaultdict(list)
    for look in looks:
        for aligned, objects, target in look.settled()[::EMD_EVERY]:
            if len(xy := last_look(aligned, settings.look_s).xy):
                boxes = np.array([item.box for item in objects])
                for row, distance in enumerate(distances(boxes, xy) / aligned.info.pixels(1)):
                    evidence[threshold_key(objects[row].label)].append((-distance, row == target))
    columns = {label: np.transpose(pairs) for label, pairs in evidence.items()}
    fitted = emd_thresholds([{label: (c[0], c[1].astype(bool)) for label, c in columns.items()}])
    return write_thresholds({label: round(degrees, 2) for label, degrees in fitted.items()})
