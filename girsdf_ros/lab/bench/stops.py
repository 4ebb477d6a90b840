"""How soon the simulated arm is told to stop, for each cause, in the whole graph over real DDS."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from girsdf_ros.arm.limits import stop_timeouts_s
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.lab.bench.arm_witness import ArmWitness
from girsdf_ros.lab.bench.clips import write_looks
from girsdf_ros.lab.bench.processes import emulated, wait_for
from girsdf_ros.nodes.base.session import RosSession
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.bringup.supervisor import run_graph

STARE_S, AFTER_STARE_S = 3.5, 2.5
HASTY = {"gaze_yolo.grasp_dwell_s": 0.2, "fusion.commit_s": 0.3}
"""Settings that commit early, so that the arm is under way when the stare ends."""
UPSTREAM = ("eye_tracker", "gaze_alignment", "gaze_map", "gaze_yolo", "fusion", "locator")
TOPIC, SERVICE, MARKER = "stop topic", "stop service", "stop marker"
GAZE_LOST, GLASSES_OFF, KILLED = "gaze lost", "glasses off", " killed"
TAGS_LOST, FROZEN = "tags lost", "stop topic with manipulator frozen"
AFTERWARDS_S = 0.8


def timeouts_s() -> dict[str, float]:
    """Each cause of a stop, and how long it must last before the arm is stopped."""
    timeouts = stop_timeouts_s(load_settings())
    return {
        **dict.fromkeys((TOPIC, SERVICE, FROZEN), 0.0),
        **{cause: timeouts[cause] for cause in (MARKER, GAZE_LOST, TAGS_LOST)},
        GLASSES_OFF: timeouts[GAZE_LOST],
        **{node + KILLED: timeouts["frames lost"] for node in UPSTREAM},
        "manipulator" + KILLED: timeouts["heartbeat lost"],
        "sim_arm" + KILLED: timeouts["joint states lost"],
        "arm_server" + KILLED: timeouts["server dead"],
    }


@dataclass(frozen=True)
class StopTime:
    cause: str
    timeout_s: float
    time_s: float
    witness: ArmWitness


def measure_stops(namespace: str) -> Iterator[StopTime]:
    with TemporaryDirectory(prefix="girsdf-") as folder:
        stares = write_stares(Path(folder))
        for cause in timeouts_s():
            yield measure_stop(cause, stares, namespace)


def write_stares(folder: Path) -> dict[str, Path]:
    """A recording for each cause that gaze or tags bring about. The one named "" has none."""
    stares = {}
    for name, then in {"": "cup", MARKER: "stop", GAZE_LOST: "lost", TAGS_LOST: "untagged"}.items():
        stares[name] = folder / then
        # A look commits once. Looking away gives the next loop a new one, should a stall at
        # start-up have dropped the first.
        write_looks(folder / then, [("cup", STARE_S), (then, AFTER_STARE_S), ("table", 1.0)])
    return stares | {GLASSES_OFF: stares[GAZE_LOST]}


def measure_stop(cause: str, stares: dict[str, Path], namespace: str) -> StopTime:
    # A killed node lingers in DDS, and would look like a second graph in the next run.
    namespace = f"{namespace}/{cause.replace(' ', '_')}"
    stare = stares.get(cause, stares[""])
    with ExitStack() as stack:
        given = HASTY | {"manipulator.arm": "sim", "eye_tracker.source": stare}
        if cause == GLASSES_OFF:
            given["eye_tracker.source"] = stack.enter_context(emulated(str(stare)))
            given["eye_tracker.scene_camera"] = stare / "scene_camera.json"
        plan = plan_graph(given | {"eye_tracker.loop": True})
        session = stack.enter_context(RosSession())
        witness = session.add(ArmWitness(namespace, hears_gaze=cause in stares))
        session.spin(0)
        graph = stack.enter_context(run_graph(plan, namespace=namespace, restart=False))
        living = dict(graph.processes)
        wait_for(witness.is_under_way, living)

        began_at = time.time()
        if cause.endswith(KILLED):
            living.pop(cause.removesuffix(KILLED)).kill()
        elif cause in (TOPIC, SERVICE, FROZEN):
            if cause == FROZEN:
                living["manipulator"].send_signal(signal.SIGSTOP)
                stack.callback(living["manipulator"].send_signal, signal.SIGCONT)
            witness.ask_to_stop(by_service=cause == SERVICE)
        # No stop is sent by a dead server, or to an arm whose joint positions are unknown.
        stopped_at = {
            "arm_server" + KILLED: witness.came_to_rest_at,
            "sim_arm" + KILLED: witness.said_stopped_at,
        }.get(cause, witness.told_to_stop_at)
        wait_for(stopped_at, living)
        if cause == FROZEN:
            living["manipulator"].send_signal(signal.SIGCONT)
        if cause in stares:
            began_at = witness.tags_left_at if cause == TAGS_LOST else witness.gaze_left_at()
        time.sleep(AFTERWARDS_S)
        return StopTime(cause, timeouts_s()[cause], stopped_at() - began_at, witness)
