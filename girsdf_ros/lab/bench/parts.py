"""The parts of the benchmark. Each runs its systems in turn, round after round."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.records import Floats
from girsdf_ros.intention.gaze_yolo.network import GazeYoloNetwork
from girsdf_ros.intention.model_card import BUNDLED
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.lab.bench import live, offline
from girsdf_ros.lab.bench.baselines import BASELINES
from girsdf_ros.lab.bench.clips import write_appearances
from girsdf_ros.lab.bench.processes import emulated
from girsdf_ros.lab.bench.readings import Clip, Figures, Reading, Setup
from girsdf_ros.lab.bench.stops import StopTime, measure_stops
from girsdf_ros.lab.bench.targets import FIRST_INTENTION, HELP


@dataclass(frozen=True)
class Plan:
    clips: Sequence[Clip]
    models: Sequence[str]
    rounds: int
    setup: Setup

    def in_turn(
        self, part: str, case: str, model: str, systems: Mapping[str, Callable[[], Figures]]
    ) -> Iterator[Reading]:
        """Yields only complete rounds, so that each system's reading has the others' to compare."""
        for number in range(self.rounds):
            # Every other round goes backwards, so that a drift in the machine favours nobody.
            order = list(systems)[:: -1 if number % 2 else 1]
            yield from [Reading(part, case, model, name, number, systems[name]()) for name in order]


def _settings(model: str, setup: Setup) -> Settings:
    return fit_to_models(load_settings(setup.with_model(model)))


def load_networks(models: Sequence[str], setup: Setup) -> str:
    """Refuses a bad name at once, and keeps downloads out of the timings. Returns the provider."""
    for baseline, model in product(BASELINES.values(), models):
        baseline.network(_settings(model, setup), setup.yolo)
    return GazeYoloNetwork(BUNDLED, _settings(models[0], setup).gaze_yolo.device).provider


def _graphs(
    plan: Plan, part: str, clip: Clip, source: str, frame_times: Floats | None
) -> Iterator[Reading]:
    for model in plan.models:
        rest = source, frame_times, model, plan.setup
        systems = {name: partial(live.measure_live, name, *rest) for name in ("ours", "usual")}
        yield from plan.in_turn(part, clip.title, model, systems)


def _live(plan: Plan) -> Iterator[Reading]:
    for clip in plan.clips:
        yield from _graphs(plan, "live", clip, str(clip.path), clip.frame_times)


def _emulator(plan: Plan) -> Iterator[Reading]:
    with emulated(str(plan.clips[0].path)) as address:
        yield from _graphs(plan, "emulator", plan.clips[0], address, None)


def _offline(plan: Plan) -> Iterator[Reading]:
    for clip, model in product(plan.clips, plan.models):
        settings = _settings(model, plan.setup)
        systems = {"ours": partial(offline.measure_ours, clip, settings)}
        for name in BASELINES:
            systems[name] = partial(offline.measure_baseline, name, clip, settings, plan.setup.yolo)
        if model == "pretrained" and (video := offline.scene_video(clip)):
            systems["decoding"] = partial(offline.measure_decoding, video, len(clip.frame_times))
        yield from plan.in_turn("offline", clip.title, model, systems)


def _start(plan: Plan) -> Iterator[Reading]:
    yield from plan.in_turn("start", HELP, "", {"ours": live.measure_help})
    for model in plan.models:
        systems = {"ours": partial(live.measure_start, model, plan.setup)}
        yield from plan.in_turn("start", FIRST_INTENTION, model, systems)


def _appear(plan: Plan) -> Iterator[Reading]:
    """One pass, in which each onset counts as a round."""
    with tempfile.TemporaryDirectory(prefix="girsdf-") as folder:
        path = Path(folder) / "appearances"
        onsets = write_appearances(path)
        case = f"{len(onsets)} objects, simulated"
        for model in plan.models:
            measured = live.measure_onsets(str(path), onsets, model, plan.setup)
            for number, figures in enumerate(measured):
                yield Reading("appear", case, model, "ours", number, figures)


def stop_readings(stops: Iterable[StopTime]) -> Iterator[Reading]:
    for stop in stops:
        figures = {"timeout_s": stop.timeout_s, "time_s": stop.time_s}
        figures["late_s"] = stop.time_s - stop.timeout_s
        yield Reading("stops", f"{stop.cause}, simulated", "", "ours", 0, figures)


PARTS: dict[str, Callable[[Plan], Iterator[Reading]]] = {
    "live": _live,
    "emulator": _emulator,
    "offline": _offline,
    "start": _start,
    "appear": _appear,
    "stops": lambda plan: stop_readings(measure_stops(plan.setup.namespace)),
}
