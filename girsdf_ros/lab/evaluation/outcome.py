"""What one model did in one trial."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Action
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.detection import Picture
from girsdf_ros.lab.dataset.roc import Evidence
from girsdf_ros.lab.dataset.trace import NO_TARGET, Trace


@dataclass(frozen=True)
class Rules:
    from_s: float = 0.0
    """Measures over frames count from this far into each trial."""
    actions: bool = True
    """Whether grasp and view are told apart. If not, only the object is judged."""


@dataclass(frozen=True)
class Outcome:
    case: Case
    rules: Rules
    trace: Trace
    """The whole trial."""
    labels: Mapping[int, str] = field(default_factory=dict)
    commits: tuple[tuple[float, int], ...] = ()
    """The time and object of each commit that began in the trial."""
    unlabelled_commits: int = 0
    """How many commits began between this trial and the next."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    """By the label that the model gave the object."""
    picture: Picture | None = None

    @cached_property
    def counted(self) -> Trace:
        return self.trace.during(self.case.trial, self.rules.from_s)

    @cached_property
    def on_target(self) -> NDArray[np.bool_]:
        return np.equal(self.counted.object_id, self.case.trial.object_id)

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return self.counted.right(self.case.trial) if self.rules.actions else self.on_target

    @property
    def ends_on_target(self) -> bool:
        return bool(self.trace.object_id[-1] == self.case.trial.object_id)

    @property
    def succeeded(self) -> bool:
        """No error from the first right frame on."""
        return bool(self.right.any() and self.right[self.right.argmax() :].all())

    @property
    def time_to_target(self) -> float:
        times = self.trace.time[self.trace.object_id == self.case.trial.object_id]
        return float(times.min(initial=math.inf)) - self.case.trial.start

    @property
    def time_to_commit(self) -> float:
        times = [time for time, object_id in self.commits if self.is_wanted(object_id)]
        return min(times, default=math.inf) - self.case.trial.start

    @property
    def wrong_commits(self) -> int:
        return sum(not self.is_wanted(object_id) for _, object_id in self.commits)

    def is_wanted(self, object_id: int) -> bool:
        return self.case.trial.action is Action.GRASP and object_id == self.case.trial.object_id

    @property
    def true_class(self) -> str:
        return self._class(self.case.trial.object_id, self.case.trial.action)

    @cached_property
    def answers(self) -> Counter[tuple[str, bool]]:
        """Counted frames by the class that was named, and whether it was the trial's object."""
        counts: Counter[tuple[str, bool]] = Counter()
        named = zip(self.counted.object_id.tolist(), self.counted.action.tolist(), strict=True)
        for (object_id, action), frames in Counter(named).items():
            counts[self._class(object_id, action), object_id == self.case.trial.object_id] += frames
        return counts

    def identity(self, object_id: int) -> tuple[str, int]:
        """An id means nothing outside its recording; "the second cup" means the same in all."""
        if (label := self.labels.get(object_id)) is None:
            return "", object_id
        return label, sum(n < object_id for n, name in self.labels.items() if name == label)

    def _class(self, object_id: int, action: int) -> str:
        if object_id not in self.labels:
            return "(no target)" if object_id == NO_TARGET else "(unlabelled object)"
        label = self.labels[object_id]
        return f"{label}: {Action(action).name.lower()}" if self.rules.actions else label
