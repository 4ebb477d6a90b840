"""A simulated wearer: where they look, how their head follows, and what the glasses report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from girsdf_ros.arm.records import Marker
from girsdf_ros.core.records import Action, Floats
from girsdf_ros.sim.table.camera import REST_PITCH_DEG, bearing_deg
from girsdf_ros.sim.table.objects import TableObject
from girsdf_ros.sim.table.sheets import MARKER_SPOTS
from girsdf_ros.sim.wearer.eyes import (
    GAZE_RATE_HZ,
    head_at,
    reported_px,
    saccade_s,
    scan_path,
    wander,
)
from girsdf_ros.sources.recordings.labels import Trial

DURATION_S = 19.0
GAZE_TIMES = np.arange(round(DURATION_S * GAZE_RATE_HZ)) / GAZE_RATE_HZ

NOISE_DEG = 0.3
DRIFT_DEG = 0.12
OFFSET_DEG = np.array([0.55, -0.43])
BLINKS_S = ((0.85, 0.98), (6.9, 7.06), (10.6, 10.78), (13.3, 13.47), (16.9, 17.1))

HEAD_SHARE = np.array([0.33, 0.2])  # Of yaw and of pitch.
HEAD_LEFTMOST_DEG = -5.6  # Further, and the still would end in view.
HEAD_LAG_S = 0.28
SWAY_DEG = 0.2


@dataclass(frozen=True)
class Fixation:
    onset_s: float  # When the saccade towards it starts.
    action: Action
    label: str | None
    position: tuple[float, float, float]  # Metres from the object's centre, or the world's origin.


# After the wrist of an arm that comes from across the table and works above the cup.
WATCHING = (
    (10.2, (0.18, 0.9, 0.19)),
    (10.75, (0.25, 0.8, 0.23)),
    (11.2, (0.15, 0.7, 0.26)),
    (11.8, (0.17, 0.55, 0.25)),
    (12.3, (0.09, 0.45, 0.27)),
    (12.85, (0.13, 0.42, 0.29)),
    (13.45, (0.08, 0.38, 0.27)),
    (14.0, (0.14, 0.4, 0.26)),
    (14.5, (0.09, 0.38, 0.3)),
    (15.1, (0.14, 0.4, 0.28)),
    (15.6, (0.08, 0.38, 0.27)),
    (16.2, (0.11, 0.36, 0.3)),
    (16.7, (0.19, 0.5, 0.24)),
    (17.3, (0.08, 0.36, 0.27)),
    (17.85, (0.13, 0.38, 0.29)),
    (18.4, (0.08, 0.36, 0.28)),
)
SCRIPT = (
    Fixation(0.0, Action.NONE, None, (-0.01, 0.24, 0.0)),
    Fixation(0.6, Action.NONE, None, (-0.06, 0.21, 0.0)),
    Fixation(1.3, Action.VIEW, "apple", (0.012, 0.0, -0.016)),
    Fixation(1.8, Action.VIEW, "apple", (-0.016, 0.0, 0.014)),
    Fixation(2.28, Action.VIEW, "bottle", (-0.005, 0.0, -0.065)),
    Fixation(2.62, Action.VIEW, "bottle", (-0.005, 0.0, 0.07)),
    Fixation(2.92, Action.VIEW, "bottle", (0.0, 0.0, -0.01)),
    Fixation(3.25, Action.VIEW, "bowl", (-0.04, 0.0, 0.012)),
    Fixation(3.72, Action.VIEW, "bowl", (0.03, 0.0, 0.004)),
    Fixation(4.2, Action.GRASP, "cup", (-0.014, 0.0, 0.002)),
    Fixation(6.0, Action.GRASP, "cup", (-0.01, 0.0, -0.001)),
    Fixation(7.6, Action.GRASP, "cup", (-0.013, 0.0, -0.003)),
    Fixation(9.05, Action.NONE, None, MARKER_SPOTS[Marker.CONFIRM]),
    *(Fixation(onset, Action.NONE, None, position) for onset, position in WATCHING),
)


class Wearer:
    def __init__(self, objects: Sequence[TableObject], seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._ids: dict[str | None, int] = {thing.label: thing.object_id for thing in objects}
        centres: dict[str | None, Floats] = {thing.label: thing.centre for thing in objects}
        targets = [bearing_deg(centres.get(f.label, np.zeros(3)) + f.position) for f in SCRIPT]
        steps = np.diff(targets, axis=0)
        onsets = [fixation.onset_s for fixation in SCRIPT[1:]]
        self._landings = [0.0] + [t + saccade_s(s) for t, s in zip(onsets, steps, strict=True)]

        eyes = scan_path(GAZE_TIMES, onsets, targets)
        self._head_deg = _follow(eyes) + SWAY_DEG * wander(rng, len(eyes), axes=3, scale_s=0.35)
        self._eyes_deg = eyes + DRIFT_DEG * wander(rng, len(eyes), axes=2, scale_s=0.3)
        self._error_deg = OFFSET_DEG + rng.normal(0, NOISE_DEG, eyes.shape)

    def head(self, times: Floats) -> Rotation:
        """The scene camera's rotation to the world at each time."""
        return head_at(times, self._head_deg)

    def gaze_px(self) -> Floats:
        """Reported gaze at `GAZE_TIMES`, NaN during blinks."""
        pixels = reported_px(self._eyes_deg, self._head_deg, self._error_deg)
        for start, end in BLINKS_S:
            pixels[(start <= GAZE_TIMES) & (end > GAZE_TIMES)] = np.nan
        return pixels

    def trials(self) -> list[Trial]:
        """A trial for each target in turn, from the eyes' landing until they leave."""
        firsts = [i for i, f in enumerate(SCRIPT) if i == 0 or f.label != SCRIPT[i - 1].label]
        ends = [SCRIPT[i].onset_s for i in firsts[1:]] + [DURATION_S]
        return [
            Trial(self._landings[i], end, self._ids.get(SCRIPT[i].label, -1), SCRIPT[i].action)
            for i, end in zip(firsts, ends, strict=True)
        ]


def _follow(eyes_deg: Floats) -> Floats:
    """Yaw, pitch and roll of a head that makes a share of each gaze shift, late and smoothly."""
    rest = np.array([0.0, REST_PITCH_DEG])
    goal = rest + HEAD_SHARE * (eyes_deg - rest)
    goal[:, 0] = goal[:, 0].clip(HEAD_LEFTMOST_DEG)
    late = np.column_stack([np.interp(GAZE_TIMES - HEAD_LAG_S, GAZE_TIMES, a) for a in goal.T])
    yaw, pitch = gaussian_filter1d(late, 0.17 * GAZE_RATE_HZ, axis=0, mode="nearest").T
    return np.column_stack([yaw, pitch, -0.25 * yaw])
