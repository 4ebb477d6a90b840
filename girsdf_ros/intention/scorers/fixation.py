"""The fixation method, Eq. 6 of GazeEMD: the box that holds the centre of an I-DT fixation."""

from collections.abc import Sequence

import numpy as np

from girsdf_ros.core.records import AlignedGaze, Floats, Gaze
from girsdf_ros.intention.scorers.baseline import Baseline, contain, frontmost, last_look
from girsdf_ros.intention.scorers.scorer import Sighting


class Fixation(Baseline):
    def choose(
        self, objects: Sequence[Sighting], boxes: Floats, aligned: AlignedGaze
    ) -> int | None:
        look_s = self.settings.look_s
        gaze, limit = last_look(aligned, look_s), aligned.info.pixels(self.settings.dispersion_deg)
        if not is_fixation(gaze, aligned.gaze_rate_hz, look_s, limit):
            return None
        return frontmost(boxes, contain(boxes, gaze.xy.mean(axis=0)))


def is_fixation(gaze: Gaze, rate_hz: float, duration_s: float, dispersion: float) -> bool:
    """I-DT on the tracked samples of a window of `duration_s`. As in Pupil's detector, which the
    paper used, dispersion is the distance between the two samples furthest apart."""
    if len(gaze) < max(1, rate_hz * duration_s / 2):
        return False
    # Each end of the window falls between two samples, and those are not evenly spaced.
    if gaze.time[-1] - gaze.time[0] < duration_s - 3 / rate_hz:
        return False
    extent = np.ptp(gaze.xy, axis=0)
    if extent.max() > dispersion:
        return False
    if np.hypot(*extent) <= dispersion:
        return True
    x, y = gaze.xy.T
    return bool(((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2).max() <= dispersion**2)
