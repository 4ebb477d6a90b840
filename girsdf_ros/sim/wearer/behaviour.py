"""A simulated wearer in one trial. docs/reference/simulation.md gives the source of each figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from girsdf_ros.core.records import Action, Floats
from girsdf_ros.sim.table.camera import REST_PITCH_DEG, bearing_deg
from girsdf_ros.sim.table.layout import Placed
from girsdf_ros.sim.table.objects import TableObject
from girsdf_ros.sim.wearer.eyes import GAZE_RATE_HZ, minimum_jerk, reported_px, scan_path, wander

DURATION_S = 3.0
GAZE_TIMES = np.arange(round(DURATION_S * GAZE_RATE_HZ)) / GAZE_RATE_HZ

# Measured on Pupil Invisible recordings. Angles are standard deviations along each axis.
JITTER_DEG, JITTER_S = 0.12, 0.016
DRIFT_DEG, DRIFT_S = 0.35, 0.17
SLIP_DEG = 0.54
SWAY_DEG, SWAY_S = 0.3, 0.35
BLINK_RATE_HZ, BLINK_S, BLINK_SPREAD = 0.12, 0.29, 0.4

# Assumed. Durations are medians of log-normal distributions.
OFFSET_DEG = 0.6
REACTION_S = (0.12, 0.24)
EXPLORING_S, HOLDING_S, DURATION_SPREAD = 0.25, 0.9, 0.35
EXPLORING_STEP_DEG = 2.5
GRASP_SCATTER_DEG = 0.4
GLANCE_CHANCE = 0.14
CLEARANCE_DEG = 4.0
HEAD_RANGE_DEG = np.array([4.0, 3.5, 2.5])
HEAD_TURN_S = (0.3, 0.8)

Fixation = tuple[Floats, float]
"""Yaw and pitch, and the seconds until the eyes leave for the next one."""


@dataclass(frozen=True)
class Subject:
    offset_deg: Floats
    pace: float
    """Multiplies the duration of every fixation."""
    unsteadiness: float
    """Scales jitter, drift and scatter."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        return cls(rng.normal(0, OFFSET_DEG, 2), rng.lognormal(0, 0.1), rng.lognormal(0, 0.2))


def move_head(rng: np.random.Generator, times: Floats = GAZE_TIMES) -> Floats:
    """Yaw, pitch and roll at `times`. A real head follows the eyes; this one ignores them,
    or the picture alone would show the target."""
    poses = rng.uniform(-HEAD_RANGE_DEG, HEAD_RANGE_DEG, (rng.integers(2, 5), 3))
    head = poses[0] + [0, REST_PITCH_DEG, 0] + SWAY_DEG * wander(rng, len(times), 3, SWAY_S)
    slot_s = len(times) / GAZE_RATE_HZ / (len(poses) - 1)
    for slot, turn in enumerate(np.diff(poses, axis=0)):
        turn_s = rng.uniform(*HEAD_TURN_S)
        onset = slot * slot_s + rng.uniform(0, slot_s - turn_s)
        head += minimum_jerk((times - onset) / turn_s)[:, None] * turn
    return np.asarray(head)


def move_eyes(
    subject: Subject,
    table: Sequence[TableObject],
    target: Placed,
    action: Action,
    rng: np.random.Generator,
    times: Floats = GAZE_TIMES,
) -> Floats:
    """Yaw and pitch at `times`: from a bare spot, after a reaction time, to the task."""
    bare = _bare_spots(table, rng)
    if action == Action.NONE:
        fixations = _idle(bare, rng)
    elif action == Action.VIEW:
        fixations = _view(target, rng)
    else:
        fixations = _grasp(target, GRASP_SCATTER_DEG * subject.unsteadiness, rng)
    targets, onsets = [rng.choice(bare)], [rng.uniform(*REACTION_S)]
    while onsets[-1] < len(times) / GAZE_RATE_HZ:
        bearing, median_s = next(fixations)
        targets.append(bearing)
        onsets.append(onsets[-1] + subject.pace * median_s * rng.lognormal(0, DURATION_SPREAD))
    return scan_path(times, onsets[:-1], targets)


def track(subject: Subject, eyes_deg: Floats, head_deg: Floats, rng: np.random.Generator) -> Floats:
    """The pixels that the glasses report, NaN during blinks."""
    times = np.arange(len(eyes_deg)) / GAZE_RATE_HZ
    noise = JITTER_DEG * wander(rng, len(times), 2, JITTER_S)
    noise += DRIFT_DEG * wander(rng, len(times), 2, DRIFT_S)
    error = subject.offset_deg + rng.normal(0, SLIP_DEG, 2) + subject.unsteadiness * noise
    pixels = reported_px(eyes_deg, head_deg, error)
    duration_s = len(times) / GAZE_RATE_HZ
    for start in rng.uniform(0, duration_s, rng.poisson(BLINK_RATE_HZ * duration_s)):
        end = start + BLINK_S * rng.lognormal(0, BLINK_SPREAD)
        pixels[slice(*times.searchsorted((start, end)))] = np.nan
    return pixels


def _view(target: Placed, rng: np.random.Generator) -> Iterator[Fixation]:
    """To the middle, then from feature to feature."""
    here, features = _middle(target), _features(target)
    while True:
        yield here, EXPLORING_S
        here = _another(features, here, rng)


def _grasp(target: Placed, scatter_deg: float, rng: np.random.Generator) -> Iterator[Fixation]:
    """To the middle, then to where the finger would land, with a rare glance at another part."""
    yield _middle(target), EXPLORING_S
    grip, features = bearing_deg(target.grasp_point), _features(target)
    while True:
        yield rng.normal(grip, scatter_deg), HOLDING_S
        if rng.random() < GLANCE_CHANCE:
            yield _another(features, grip, rng), EXPLORING_S


def _idle(bare: Floats, rng: np.random.Generator) -> Iterator[Fixation]:
    """Short looks and long stares alike, so that steadiness alone does not mean a grasp."""
    here = rng.choice(bare)
    while True:
        yield here, rng.choice([EXPLORING_S, EXPLORING_S, HOLDING_S])
        nearest = np.argsort(np.linalg.norm(bare - here, axis=1))
        here = bare[rng.choice(nearest[: len(bare) // 5 + 1])]


def _middle(target: Placed) -> Floats:
    return bearing_deg(target.points.mean(axis=0))


def _features(target: Placed) -> Floats:
    """Points of the surface, drawn in a little, since eyes seldom land on the very outline."""
    return 0.85 * bearing_deg(target.points) + 0.15 * _middle(target)


def _another(features: Floats, here: Floats, rng: np.random.Generator) -> Floats:
    """Draws a few features, and returns the first that is far enough away, or else the last."""
    few = rng.choice(features, 6)
    far = np.linalg.norm(few - here, axis=1) > EXPLORING_STEP_DEG
    return np.asarray(few[far.argmax() if far.any() else -1])


def _bare_spots(table: Sequence[TableObject], rng: np.random.Generator) -> Floats:
    """Bearings in view that are clear of every object."""
    spots = rng.uniform((-27, REST_PITCH_DEG - 22), (27, REST_PITCH_DEG + 22), (400, 2))
    for thing in table:
        outline = bearing_deg(thing.points)
        nearest = spots.clip(outline.min(axis=0), outline.max(axis=0))
        clear = np.linalg.norm(spots - nearest, axis=1) > CLEARANCE_DEG
        spots = spots[clear] if clear.any() else spots
    return spots
