"""From pixels and noisy gaze to physics, on seeded simulated tables, with confirmation on.

python -m tools.arm_trials --scenes 100
"""

import argparse
import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from statistics import median, quantiles

from girsdf_ros.arm.manipulator.stage import Manipulator, State
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.core.processes.threads import use_single_threads
from girsdf_ros.core.records import Action
from girsdf_ros.sim.arm.stage import located
from girsdf_ros.sim.arm.trial import Rig
from girsdf_ros.sim.arm_scenes import QUIET_END_S, arm_scene

LIFTED_M, DISTURBED_M = 0.03, 0.01


@dataclass
class Verdict:
    seed: int
    label: str
    committed: bool = False
    committed_to_another: bool = False
    moved: bool = False
    lifted: bool = False
    lifted_another: bool = False
    disturbed_another: bool = False
    error_m: float | None = None
    """The position error at the first commit, whether or not the arm then moves."""
    reason: str = ""


def run_trial(model: str, action: Action, seed: int) -> Verdict:
    given = {"gaze_yolo.model": model, "manipulator.arm": "sim", "manipulator.confirm": "always"}
    settings, scene = load_settings(given), arm_scene(seed, action)
    intended = next(thing for thing in scene.table if thing.object_id == scene.intended_id)
    verdict, manipulator = Verdict(seed, intended.label), Manipulator(settings.manipulator)
    for intention, view in scene.run(settings):
        if intention.committed:
            verdict.committed_to_another |= scene.true_id(intention) != scene.intended_id
            target = next((o for o in view.objects if o.id == intention.object_id), None)
            if target and not verdict.committed:
                verdict.error_m = math.dist(target.centre, located(intended).centre)
            verdict.committed = True
        manipulator.take(intention.time, view)
        manipulator.take(intention.time, intention)
        wearer_is_done = verdict.committed if action is Action.GRASP else view.time > QUIET_END_S
        if manipulator.goal or (wearer_is_done and manipulator.state is not State.CONFIRMING):
            break
    verdict.reason = manipulator.reason
    if goal := manipulator.goal:
        trial = Rig(scene.table).grasp(goal)
        others = trial.rose.keys() - {scene.intended_id}
        verdict.moved, verdict.reason = True, trial.reason
        verdict.lifted = trial.rose[scene.intended_id] > LIFTED_M
        verdict.lifted_another = any(trial.rose[other] > LIFTED_M for other in others)
        verdict.disturbed_another = any(trial.moved[other] > DISTURBED_M for other in others)
    return verdict


def report(action: Action, verdicts: list[Verdict]) -> None:
    print(f"{len(verdicts)} simulated {action.name.lower()} trials")
    counts = Counter(name for v in verdicts for name, value in vars(v).items() if value is True)
    for name in (name for name, value in vars(verdicts[0]).items() if isinstance(value, bool)):
        print(f"  {name.replace('_', ' ')}: {counts[name]}")
    if len(errors := [1000 * v.error_m for v in verdicts if v.error_m is not None]) > 1:
        middle, worst_tenth = median(errors), quantiles(errors, n=10)[-1]
        print(f"  position error: median {middle:.1f} mm, 90% within {worst_tenth:.1f} mm")
    for v in verdicts:
        failed = v.committed and not v.lifted if action is Action.GRASP else v.moved
        if failed or v.committed_to_another or v.disturbed_another:
            label = v.label + ", committed to another" * v.committed_to_another
            label += ", disturbed another" * v.disturbed_another
            print(f"  seed {v.seed}, {label}: {v.reason}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.arm_trials", description=__doc__)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--model", default="pretrained")
    parser.add_argument("--only", choices=("grasp", "view"))
    options = parser.parse_args()
    use_single_threads()
    seeds = list(range(options.first, options.first + options.scenes))
    for action in [Action[options.only.upper()]] if options.only else [Action.GRASP, Action.VIEW]:
        report(action, list(map_in_processes(partial(run_trial, options.model, action), seeds)))


if __name__ == "__main__":
    main()
