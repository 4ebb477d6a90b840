"""The measures, each of a set of trials. Each is NaN where it is undefined."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Action, Floats
from girsdf_ros.lab.dataset import roc
from girsdf_ros.lab.dataset.detection import average_precision
from girsdf_ros.lab.dataset.trace import NO_TARGET, Trace
from girsdf_ros.lab.evaluation.outcome import Outcome

Outcomes = Sequence[Outcome]
RELIABILITY_BINS = 10


def accuracy(outcomes: Outcomes) -> float:
    return share(outcome.right for outcome in outcomes)


def f1(outcomes: Outcomes) -> float:
    """The mean over the classes that occur in the labels."""
    true: Counter[str] = Counter()
    named: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for outcome in outcomes:
        true[outcome.true_class] += len(outcome.right)
        right[outcome.true_class] += int(outcome.right.sum())
        for (answer, _), frames in outcome.answers.items():
            named[answer] += frames
    return mean([2 * right[name] / (true[name] + named[name]) for name in +true])


def success_rate(outcomes: Outcomes) -> float:
    return mean([outcome.succeeded for outcome in outcomes if len(outcome.counted)])


def confusion(outcomes: Outcomes) -> Counter[tuple[str, str]]:
    """Frames by true and named class."""
    counts: Counter[tuple[str, str]] = Counter()
    for outcome in outcomes:
        for (answer, on_target), frames in outcome.answers.items():
            twin = answer == outcome.true_class and not on_target
            counts[outcome.true_class, "(another of its kind)" if twin else answer] += frames
    return counts


def detection_precision(outcomes: Outcomes, min_iou: float) -> float:
    return average_precision((o.picture for o in outcomes if o.picture), min_iou)


def cohens_kappa(pairs: Mapping[tuple[Hashable, Hashable], int]) -> float:
    """From the number of samples with each pair of classes."""
    first: Counter[Hashable] = Counter()
    second: Counter[Hashable] = Counter()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    total = first.total()
    agreed = total * sum(count for (one, other), count in pairs.items() if one == other)
    by_chance = sum(count * second[name] for name, count in first.items())
    return ratio(agreed - by_chance, total**2 - by_chance)


def target_kappa(outcomes: Outcomes) -> float:
    pairs: Counter[tuple[Hashable, Hashable]] = Counter()
    for outcome in outcomes:
        for named, frames in Counter(outcome.counted.object_id.tolist()).items():
            pairs[outcome.identity(outcome.case.trial.object_id), outcome.identity(named)] += frames
    return cohens_kappa(pairs)


def event_f1(outcomes: Outcomes) -> float:
    """GazeEMD 5.2.2: a segment ends wherever the label or the answer changes."""
    found = errors = 0
    for outcome in outcomes:
        named, true = outcome.counted.object_id, outcome.case.trial.object_id
        segments = named[np.diff(named, prepend=named[:1] + 1) != 0]
        errors += int((segments != true).sum())
        found += 0 if true == NO_TARGET else int((segments == true).sum())
    return ratio(2 * found, 2 * found + errors)


def auc(outcomes: Outcomes) -> float:
    evidence = roc.pool(outcome.evidence for outcome in outcomes)
    return mean([roc.area_under_curve(part) for part in evidence.values()])


def target_at_grasp(outcomes: Outcomes) -> float:
    return mean([outcome.ends_on_target for outcome in _grasps(outcomes)])


def time_to_target(outcomes: Outcomes) -> float:
    return _median([o.time_to_target for o in outcomes if o.case.trial.action is not Action.NONE])


def time_to_commit(outcomes: Outcomes) -> float:
    return _median([o.time_to_commit for o in _grasps(outcomes) if o.rules.actions])


def grasps_committed(outcomes: Outcomes) -> float:
    return mean([o.time_to_commit < math.inf for o in _grasps(outcomes) if o.rules.actions])


def wrong_commits(outcomes: Outcomes) -> float:
    return sum(outcome.wrong_commits for outcome in outcomes)


def wrong_commits_an_hour(outcomes: Outcomes) -> float:
    # If the video ends within a trial, the rest of that trial is not counted as time.
    seconds = sum(min(o.case.trial.end - o.case.trial.start, _span(o.trace)) for o in outcomes)
    return ratio(3600 * wrong_commits(outcomes), seconds)


def unlabelled_commits(outcomes: Outcomes) -> float:
    return sum(outcome.unlabelled_commits for outcome in outcomes)


def reliability(outcomes: Outcomes, at_grasp: bool) -> Floats:
    """For each bin of `p_target` in use: its answers, their mean p_target, and the share right.

    Over the counted frames that name a target, or only the last frame of each grasp.
    """
    outcomes = _grasps(outcomes) if at_grasp else outcomes
    rows = [np.zeros((0, 2))]
    for outcome in outcomes:
        trace = outcome.trace[-1:] if at_grasp else outcome.counted
        hits = trace.object_id == outcome.case.trial.object_id
        rows.append(np.column_stack([trace.p_target, hits])[trace.object_id != NO_TARGET])
    p_target, right = np.concatenate(rows).T
    bins = np.minimum(p_target * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    sums = np.column_stack([np.bincount(bins, weights) for weights in (None, p_target, right)])
    sums = sums[sums[:, 0] > 0]
    return np.column_stack([sums[:, 0], sums[:, 1:] / sums[:, :1]])


def calibration_error(outcomes: Outcomes, at_grasp: bool) -> float:
    answers, p_target, right = reliability(outcomes, at_grasp).T
    return ratio(answers @ np.abs(p_target - right), answers.sum())


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def mean(values: Sequence[float]) -> float:
    return ratio(sum(values), len(values))


def share(parts: Iterable[NDArray[np.bool_]]) -> float:
    flags = np.concatenate([np.zeros(0, dtype=bool), *parts])
    return ratio(flags.sum(), len(flags))


def _grasps(outcomes: Outcomes) -> Outcomes:
    return [outcome for outcome in outcomes if outcome.case.trial.action is Action.GRASP]


def _median(waits: Sequence[float]) -> float:
    """A wait that never ends counts as the longest, so giving up on hard trials gains nothing."""
    middle = float(np.median(waits)) if waits else math.inf
    return middle if middle < math.inf else math.nan


def _span(trace: Trace) -> float:
    """The time that the trace covers, with one frame added at each end."""
    return float(np.ptp(trace.time)) * (len(trace) + 1) / max(1, len(trace) - 1)


@dataclass(frozen=True)
class Measure:
    title: str
    of: Callable[[Outcomes], float]
    unit: str = "%"
    """`%` for a share, which is kept as a fraction."""
    decimals: int = 1
    limits: tuple[float, float] = (0.0, 1.0)

    def text(self, value: float) -> str:
        if math.isnan(value):
            return "undefined"
        return f"{value * (100 if self.unit == '%' else 1):.{self.decimals}f}"

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


_FROM_ZERO = (0.0, math.inf)
_FELT = {
    "target_at_grasp": Measure("Target at grasp", target_at_grasp),
    "time_to_target": Measure("Time to target", time_to_target, "s", 2, _FROM_ZERO),
    "grasps_committed": Measure("Grasps committed", grasps_committed),
    "time_to_commit": Measure("Time to commit", time_to_commit, "s", 2, _FROM_ZERO),
    "wrong_commits_an_hour": Measure(
        "Wrong commits an hour", wrong_commits_an_hour, "", 1, _FROM_ZERO
    ),
    "wrong_commits": Measure("Wrong commits", wrong_commits, "", 0, _FROM_ZERO),
    "unlabelled_commits": Measure("Commits outside trials", unlabelled_commits, "", 0, _FROM_ZERO),
}
_OF_GIRSDF = {
    "accuracy": Measure("Accuracy", accuracy),
    "f1": Measure("F1", f1),
    "success_rate": Measure("Success rate", success_rate),
    "ap50": Measure("AP50", partial(detection_precision, min_iou=0.5)),
    "ap75": Measure("AP75", partial(detection_precision, min_iou=0.75)),
}
_OF_GAZE_EMD = {
    "kappa": Measure("Kappa", target_kappa, "", 3, (-1.0, 1.0)),
    "event_f1": Measure("Event F1", event_f1, "", 3),
    "auc": Measure("AUC", auc, "", 3),
    "calibration_error": Measure("Calibration error", partial(calibration_error, at_grasp=False)),
    "calibration_error_at_grasp": Measure(
        "Calibration error at grasp", partial(calibration_error, at_grasp=True)
    ),
}
GROUPS = {
    "What a wearer feels": _FELT,
    "GIRSDF's measures": _OF_GIRSDF,
    "GazeEMD's measures, and calibration": _OF_GAZE_EMD,
}
MEASURES = _FELT | _OF_GIRSDF | _OF_GAZE_EMD
