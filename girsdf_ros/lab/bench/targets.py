"""The targets, and whether the readings meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.lab.bench.readings import Reading, Spread

HELP, FIRST_INTENTION = "girsdf --help", "first intention"


@dataclass(frozen=True)
class Target:
    title: str
    part: str
    figure: str
    limit: float
    limit_for_gaze_yolo: float | None = None
    against: str = ""
    """The system whose figure ours is divided by, if any."""
    at_least: bool = False
    every_round: bool = False
    """Whether the worst round is judged, rather than the median."""
    case: str = ""
    """The one case that the target applies to. Empty for all."""


TARGETS = (
    Target("p95 delay, times usual's", "live", "p95_ms", 0.5, against="usual"),
    Target("CPU a frame, times usual's", "live", "cpu_offered_ms", 0.5, against="usual"),
    Target("Frames lost, live", "live", "lost", 0, every_round=True),
    Target("p95 delay, ms", "live", "p95_ms", 22, 33),
    Target("Peak memory, RSS in MB", "live", "rss_mb", 1500, every_round=True),
    Target("Frames a second, times paper's", "offline", "rate_hz", 40, 20, "paper", at_least=True),
    Target("girsdf run, times decoding's wall time", "offline", "wall_ms", 4, against="decoding"),
    Target("girsdf run, times decoding's CPU time", "offline", "cpu_ms", 4, against="decoding"),
    Target("A new object is named, s", "appear", "named_s", 0.7, every_round=True),
    Target("Start, s", "start", "time_s", 5, case=FIRST_INTENTION),
    Target("Start, s", "start", "time_s", 0.3, case=HELP),
    Target("A stop, s past its timeout", "stops", "late_s", 0.2, every_round=True),
)


@dataclass(frozen=True)
class Verdict:
    target: str
    case: str
    model: str
    measured: Spread
    limit: float
    at_least: bool
    met: bool


Rounds = dict[str, list[Reading]]
"""Each system's readings of one case and model, in the order of the rounds."""


def grouped(readings: Sequence[Reading], part: str) -> dict[tuple[str, str], Rounds]:
    groups: dict[tuple[str, str], Rounds] = {}
    for reading in readings:
        if reading.part == part:
            rounds = groups.setdefault((reading.case, reading.model), {})
            rounds.setdefault(reading.system, []).append(reading)
    return groups


def spread(rounds: Rounds, system: str, figure: str, against: str = "") -> Spread:
    """A ratio is taken within each round, since its runs had the same load on the machine."""
    values = [reading.figures[figure] for reading in rounds[system]]
    if against:
        others = (reading.figures[figure] for reading in rounds[against])
        values = [value / other for value, other in zip(values, others, strict=True)]
    return Spread(float(median(values)), min(values), max(values))


def verdicts(readings: Sequence[Reading]) -> Iterator[Verdict]:
    for target in TARGETS:
        for (case, model), rounds in grouped(readings, target.part).items():
            if target.case not in ("", case) or target.against not in ("", *rounds):
                continue
            measured = spread(rounds, "ours", target.figure, target.against)
            limit = target.limit
            if model not in SCORERS and target.limit_for_gaze_yolo is not None:
                limit = target.limit_for_gaze_yolo
            judged = measured.most if target.every_round else measured.median
            met = judged >= limit if target.at_least else judged <= limit
            yield Verdict(target.title, case, model, measured, limit, target.at_least, met)
