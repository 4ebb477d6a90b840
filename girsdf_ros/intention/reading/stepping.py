"""Detects gaze that steps along an object, as in reading.

The steps of reading are too small to show in the spread of gaze, which tremor and nystagmus exceed.
What sets reading apart is that gaze rests, jumps, and rests somewhere new, again and again. Tremor
never rests, and nystagmus and square-wave jerks come back to where they were.
"""

import cmath
import math
from collections.abc import Callable
from itertools import accumulate, combinations, pairwise, starmap
from statistics import median

from girsdf_ros.core.records import FrameInfo, Gaze
from girsdf_ros.intention.reading.saccades import Step, find_steps

REST_S = 1.0
"""A fixation this long means that reading has stopped. Even a slow reader's are shorter."""
SETTLING = 0.5
"""A step shorter than this share of the usual one only corrects a fixation."""
LEAP = 2.5
"""A step this many times the usual one is a glance away, an arrival, or a return to a new line."""
NEW_PLACE = 0.7
"""A step that ends within this share of its length from the last fixations has only gone back."""
ALONG_A_LINE = math.cos(math.radians(35))
ONWARD_SHARE = 0.7
"""This share of a run's steps must fit the pattern. Readers go back, and noise hides steps."""
LINE_STEPS, LINE_DEG = 3, 2.4
"""This many steps along one line count as reading, if they span this angle."""
ROAMING_STEPS, ROAMING_DEG = 5, 3.5
"""The same, for steps to new places in any direction."""
ROAMING_STEP_DEG = 1.0
"""Their median length must be at least this, since a steady look makes shorter ones too."""
COLUMN_STEPS, COLUMN_DEG = 5, 0.7
"""This many steps to and fro count as reading a narrow column, if they get this far down it."""


def steps_along(gaze: Gaze, info: FrameInfo) -> bool:
    """Whether gaze has been stepping up to this frame. `gaze` has no lost samples."""
    degree_px = info.pixels(1)
    steps = _since_a_rest(find_steps(gaze, degree_px), info.time)
    leap_px = LEAP * _median_length(steps) if steps else 0.0
    lines = _latest_runs(steps, LINE_STEPS, _follows_a_line)
    roams = _latest_runs(steps, ROAMING_STEPS, _moves_on)
    return (
        any(_extent(run, leap_px) >= LINE_DEG * degree_px for run in lines)
        or any(
            _extent(run, leap_px) >= ROAMING_DEG * degree_px
            and _median_length(run) >= ROAMING_STEP_DEG * degree_px
            for run in roams
        )
        or _descent(steps) >= COLUMN_DEG * degree_px
    )


def _since_a_rest(steps: list[Step], now: float) -> list[Step]:
    least_px = SETTLING * _median_length(steps) if steps else 0.0
    steps = [step for step in steps if abs(step.vector) >= least_px]
    for index in reversed(range(len(steps))):
        if now - steps[index].time > REST_S:
            return steps[index + 1 :]
        now = steps[index].time
    return steps


def _latest_runs(
    steps: list[Step], least: int, continues: Callable[[Step, Step], bool]
) -> list[list[Step]]:
    """The runs that end with the last step, and in which most steps continue the one before."""
    onward = list(starmap(continues, pairwise(steps)))
    return [
        steps[-count:]
        for count in range(least, len(steps) + 1)
        if sum(onward[1 - count :]) >= ONWARD_SHARE * (count - 1)
    ]


def _median_length(steps: list[Step]) -> float:
    return median(abs(step.vector) for step in steps)


def _moves_on(first: Step, second: Step) -> bool:
    nearest = min(abs(second.end - first.start), abs(second.end - first.end))
    return nearest > NEW_PLACE * min(abs(first.vector), abs(second.vector))


def _follows_a_line(first: Step, second: Step) -> bool:
    """A step backwards counts too, since readers return to the start of the next line."""
    return _moves_on(first, second) and abs(_cosine(first.vector, second.vector)) > ALONG_A_LINE


def _extent(steps: list[Step], leap_px: float) -> float:
    """How far the steps range. Leaps are left out, so that one glance away adds nothing."""
    leapt = accumulate(step.vector * (abs(step.vector) >= leap_px) for step in steps)
    places = [steps[0].start, *(step.end - by for step, by in zip(steps, leapt, strict=True))]
    return max(abs(a - b) for a, b in combinations(places, 2))


def _descent(steps: list[Step]) -> float:
    """How far a zigzag of steps has advanced at right angles to them; 0 if it turns back."""
    pairs = list(pairwise(steps[-COLUMN_STEPS:]))
    if len(steps) < COLUMN_STEPS or any(
        a.end != b.start or _cosine(a.vector, b.vector) > 0 for a, b in pairs
    ):
        return 0.0
    to_and_fro = cmath.rect(1, cmath.phase(sum(a.vector - b.vector for a, b in pairs[::2])))
    advances = [((b.end - a.start) / to_and_fro).imag for a, b in pairs]
    return abs(sum(advances)) / 2 if min(advances) * max(advances) > 0 else 0.0


def _cosine(first: complex, second: complex) -> float:
    return math.cos(cmath.phase(first) - cmath.phase(second))
