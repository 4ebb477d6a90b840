"""Starts and watches the processes to be measured, and reads their CPU time and memory."""

import json
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import psutil

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.children import GRACE_S, Children
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.lab.bench import usual_node
from girsdf_ros.lab.bench.readings import Setup
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.bringup.supervisor import run_graph

PATIENCE_S = 120.0
LONG_GRACE_S = 2 * GRACE_S
"""A child that is itself a launcher needs `GRACE_S` to end its own nodes."""


@contextmanager
def start_graph(system: str, source: str, model: str, setup: Setup) -> Iterator[Children]:
    """Ours or the usual one, with a process for each node, looping over `source`."""
    looping = {"eye_tracker.source": source, "eye_tracker.loop": True}
    plan = plan_graph(setup.with_model(model) | looping)
    if system == "ours":
        with run_graph(plan, namespace=setup.namespace, restart=False) as graph:
            yield graph.processes
        return
    fitted = {
        f"{node}.{name}": value
        for node, values in plan.parameters.items()
        for name, value in values.items()
        if name != "use_sim_time"
    }
    rest = (setup.namespace, json.dumps(fitted), setup.yolo)
    with Children(LONG_GRACE_S) as processes:
        for node in usual_node.NODES:
            processes.start(node, usual_node.__name__, (node, *rest))
        yield processes


@contextmanager
def emulated(recording: str) -> Iterator[str]:
    """The loopback address of an unannounced emulator that loops over `recording`."""
    arguments = ("emulate", recording, "--host", "127.0.0.1", "--port", "0", "--loop")
    with Children(LONG_GRACE_S) as processes:
        processes.start("emulator", "girsdf_ros", arguments, stdout=subprocess.PIPE)
        output = processes["emulator"].stdout
        assert output is not None
        with output:
            if not (address := re.search(rb"pupil://127\.0\.0\.1:\d+", output.readline())):
                raise UserError("The emulator did not start; see its message above.")
            yield address[0].decode()


class Usage:
    """CPU time and memory of a graph's processes, with the children that `cpu_s` last found."""

    def __init__(self, graph: Children) -> None:
        self._families = {name: [psutil.Process(p.pid)] for name, p in graph.items()}
        self.peak_rss = 0

    def cpu_s(self) -> dict[str, float]:
        for family in self._families.values():
            family[1:] = family[0].children(recursive=True)
        # User and system time, then those of children that have ended.
        return {
            name: sum(sum(process.cpu_times()[:4]) for process in family)
            for name, family in self._families.items()
        }

    def sample_memory(self) -> None:
        with suppress(psutil.NoSuchProcess):
            rss = sum(process.memory_info().rss for process in self._all())
            self.peak_rss = max(self.peak_rss, rss)

    def pss(self) -> int:
        """Too slow to read while anything is being timed."""
        return sum(process.memory_full_info().pss for process in self._all())

    def _all(self) -> list[psutil.Process]:
        return [process for family in self._families.values() for process in family]


def wait_for(
    condition: Callable[[], object],
    graph: Mapping[str, subprocess.Popen[bytes]],
    longer_s: float = 0.0,
) -> None:
    deadline = time.monotonic() + PATIENCE_S + longer_s
    while not condition():
        stop_if_signalled()
        for name, process in graph.items():
            if process.poll() is not None:
                raise UserError(f"{name} ended while it was being measured; see its message above.")
        if time.monotonic() > deadline:
            raise UserError("The graph's intentions do not come; see `girsdf doctor`.")
        time.sleep(0.05)
