"""Gaze that steps along an object, as in reading.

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
"""A fixation this long ends the viewing. Those of a slow reader are shorter."""
SETTLING = 0.5
"""A step shorter than this share of the usual one only corrects a fixation."""
LEAP = 2.5
"""A step of so many times the usual one is a glance away, a landing, or a return to a new line."""
NEW_PLACE = 0.7
"""Of a step's length. Gaze that lands nearer than this to where it last was has only come back."""
ALONG_A_LINE = math.cos(math.radians(35))
ONWARD_SHARE = 0.7
"""Of the steps in a pattern. Readers go back now and then, and noise hides some steps."""
LINE_STEPS, LINE_DEG = 3, 2.4
"""So many steps along one line are viewing, if they span this angle."""
ROAMING_STEPS, ROAMING_DEG = 5, 3.5
"""The same, for steps to new places in any direction."""
ROAMING_STEP_DEG = 1.0
"""Their least usual length. A steady look makes shorter ones, in any direction too."""
COLUMN_STEPS, COLUMN_DEG = 5, 0.7
"""So many steps to and fro are viewing if they get this far down a narrow column of text."""


def steps_along(gaze: Gaze, info: FrameInfo) -> bool:
    """Whether it is doing so up to this frame. `gaze` has no lost samples."""
    degree_px = info.pixels(1)
    steps = _since_a_rest(find_steps(gaze, degree_px), info.time)
    leap_px = LEAP * _usual(steps) if steps else 0.0
    lines = _latest_runs(steps, LINE_STEPS, _follows_a_line)
    roams = _latest_runs(steps, ROAMING_STEPS, _moves_on)
    return (
        any(_extent(run, leap_px) >= LINE_DEG * degree_px for run in lines)
        or any(
            _extent(run, leap_px) >= ROAMING_DEG * degree_px
            and _usual(run) >= ROAMING_STEP_DEG * degree_px
            for run in roams
        )
        or _descent(steps) >= COLUMN_DEG * degree_px
    )


def _since_a_rest(steps: list[Step], now: float) -> list[Step]:
    least_px = SETTLING * _usual(steps) if steps else 0.0
    steps = [step for step in steps if abs(step.way) >= least_px]
    for index in reversed(range(len(steps))):
        if now - steps[index].time > REST_S:
            return steps[index + 1 :]
        now = steps[index].time
    return steps


def _latest_runs(
    steps: list[Step], least: int, continues: Callable[[Step, Step], bool]
) -> list[list[Step]]:
    """Those that end with the last step, and in which most steps continue the one before."""
    onward = list(starmap(continues, pairwise(steps)))
    return [
        steps[-count:]
        for count in range(least, len(steps) + 1)
        if sum(onward[1 - count :]) >= ONWARD_SHARE * (count - 1)
    ]


def _usual(steps: list[Step]) -> float:
    return median(abs(step.way) for step in steps)


def _moves_on(first: Step, second: Step) -> bool:
    nearest = min(abs(second.end - first.start), abs(second.end - first.end))
    return nearest > NEW_PLACE * min(abs(first.way), abs(second.way))


def _follows_a_line(first: Step, second: Step) -> bool:
    """Backwards too, as to the start of the next line."""
    return _moves_on(first, second) and abs(_cosine(first.way, second.way)) > ALONG_A_LINE


def _extent(steps: list[Step], leap_px: float) -> float:
    """Without the leaps, or one glance away would make a steady look seem to range widely."""
    leapt = accumulate(step.way * (abs(step.way) >= leap_px) for step in steps)
    places = [steps[0].start, *(step.end - by for step, by in zip(steps, leapt, strict=True))]
    return max(abs(a - b) for a, b in combinations(places, 2))


def _descent(steps: list[Step]) -> float:
    """How far steps to and fro have got sideways, if each ends beyond the last but one."""
    pairs = list(pairwise(steps[-COLUMN_STEPS:]))
    if len(steps) < COLUMN_STEPS or any(
        a.end != b.start or _cosine(a.way, b.way) > 0 for a, b in pairs
    ):
        return 0.0
    to_and_fro = cmath.rect(1, cmath.phase(sum(a.way - b.way for a, b in pairs[::2])))
    advances = [((b.end - a.start) / to_and_fro).imag for a, b in pairs]
    return abs(sum(advances)) / 2 if min(advances) * max(advances) > 0 else 0.0


def _cosine(first: complex, second: complex) -> float:
    return math.cos(cmath.phase(first) - cmath.phase(second))
