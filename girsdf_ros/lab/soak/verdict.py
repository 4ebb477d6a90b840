"""What a soak saw, and whether that is good enough. Times are seconds since playback began."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from girsdf_ros.core.records import Action, Intention
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import labelled_id
from girsdf_ros.sources.recordings.labels import LabelledScene

WARM_UP_S = 120.0
"""Memory is judged only after this, in a run that lasts at least twice as long."""
MOST_GROWTH_MB = 10.0
"""The most that a line fitted to one process's memory may rise after the warm-up."""
FEWEST_GRASPS = 3
"""With fewer intended grasps, all might coincide with troubles, so missing all is no failure."""
LATE_S = 1.0
"""A commit may arrive this long after its trial."""


@dataclass
class Observations:
    seconds: float = 0.0
    intentions: int = 0
    with_target: int = 0
    longest_silence_s: float = 0.0
    commits: dict[int, tuple[float, Intention]] = field(default_factory=dict)
    """The arrival of each commit id's first message, and that message."""
    memory: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    """Each process's resident megabytes, over time."""
    deaths: list[str] = field(default_factory=list)


class Truth:
    """A looping recording's labels."""

    def __init__(self, labels: Labels, loop_s: float) -> None:
        self._grasps = [trial for trial in labels.trials() if trial.action == Action.GRASP]
        self._scenes = list(labels.objects())
        self._loop_s = loop_s

    def intended_grasps(self, seconds: float) -> set[tuple[int, float]]:
        """The loop number and start time of each intended grasp that has ended by `seconds`."""
        return {
            (number, trial.start)
            for number in range(int(seconds / self._loop_s) + 1)
            for trial in self._grasps
            if number * self._loop_s + trial.end <= seconds
        }

    def matching_grasp(self, arrived: float, commit: Intention) -> tuple[int, float] | None:
        for trial in self._grasps:
            number, into_s = divmod(arrived - trial.start, self._loop_s)
            in_time = into_s <= trial.end - trial.start + LATE_S
            objects = LabelledScene(self._scenes).at(trial.start + into_s)
            if in_time and labelled_id(commit.box, objects) == trial.object_id:
                return int(number), trial.start
        return None


def judge(seen: Observations, truth: Truth) -> tuple[list[str], list[str]]:
    """The report's lines, and the failures."""
    met = [(truth.matching_grasp(*commit), commit) for commit in seen.commits.values()]
    right = Counter(grasp for grasp, _ in met if grasp)
    wrong = [f"Wrong commit: {i.label} at {time:.1f} s" for grasp, (time, i) in met if not grasp]
    memory_lines, growth = _memory(seen.memory, seen.seconds)
    lines = [
        f"Commits: {len(right)} right, {len(wrong)} wrong, "
        f"{len(truth.intended_grasps(seen.seconds) - set(right))} missed, "
        f"{right.total() - len(right)} made again within one look",
        f'Intentions, "none" included: {seen.intentions / seen.seconds:.1f} a second, '
        f"{seen.with_target} with a target; longest silence {seen.longest_silence_s:.2f} s",
        f"Crashes and restarts: {len(seen.deaths)}",
        *memory_lines,
    ]
    idle = [] if seen.with_target else ["No intention named a target"]
    if not right and len(truth.intended_grasps(seen.seconds)) >= FEWEST_GRASPS:
        idle.append("No intended grasp was committed")
    return lines, [*wrong, *seen.deaths, *growth, *idle]


def _memory(
    samples: Sequence[tuple[float, dict[str, float]]], seconds: float
) -> tuple[list[str], list[str]]:
    warm_up_s = min(WARM_UP_S, seconds / 2)
    warm = [sample for sample in samples if sample[0] >= warm_up_s]
    if len(warm) < 2:
        return [], []
    judged = seconds >= 2 * WARM_UP_S
    times = np.array([time for time, _ in warm])
    marks = np.linspace(0, len(warm) - 1, 5).round().astype(int)
    lines = [
        f"Peak memory of all processes: {max(sum(each.values()) for _, each in samples):.0f} MB",
        f"Resident MB after {warm_up_s:.0f} s of warm-up{'' if judged else '; too short to judge'}",
        " " * 15 + "".join(f"{time:6.0f} s" for time in times[marks]) + "  MB a minute",
    ]
    failures = []
    for name in warm[0][1]:
        sizes = np.array([each[name] for _, each in warm])
        slope = np.polyfit(times, sizes, 1)[0]
        row = "".join(f"{size:8.1f}" for size in sizes[marks])
        lines.append(f"{name:15}{row}{60 * slope:+13.2f}")
        if judged and (growth := slope * np.ptp(times)) > MOST_GROWTH_MB:
            failures.append(f"{name} grew by {growth:.0f} MB")
    return lines, failures
