"""Runs the graph's processes where there is no `ros2 launch`."""

import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.children import Children
from girsdf_ros.core.processes.interruption import end_with_output, stop_if_signalled
from girsdf_ros.core.topics import ROS_NAME
from girsdf_ros.nodes.bringup.plan import GraphPlan
from girsdf_ros.nodes.bringup.restarts import ProcessRun


class RunningGraph:
    def __init__(self, folder: Path, rules: Sequence[str], environment: dict[str, str]) -> None:
        self.processes = Children()
        self.restarts: list[str] = []
        """The reason for each restart so far."""
        self.runs: dict[str, ProcessRun] = {}
        self._folder, self._rules, self._environment = folder, rules, environment

    def start(self, run: ProcessRun) -> None:
        file = self._folder / f"{run.name}.yaml"
        sections = {f"/**/{node}": {"ros__parameters": p} for node, p in run.parameters.items()}
        # JSON is YAML with all text quoted; unquoted, ROS would read a folder 1e3 as a number.
        file.write_text(json.dumps(sections, ensure_ascii=False), "utf-8")
        arguments = [*run.parameters, "--ros-args", "--params-file", str(file), *self._rules]
        self.runs[run.name] = run
        env = os.environ | self._environment | run.environment
        self.processes.start(run.name, "girsdf_ros.nodes.bringup.process", arguments, env=env)

    def status(self) -> int | None:
        """Restarts the nodes that have died. None while the graph runs, then its exit status."""
        stop_if_signalled()
        for name, process in self.processes.items():
            if (status := process.poll()) is not None:
                if not (run := self.runs[name].next_run(status)):
                    return status
                print(f"girsdf: {run.restart_reason}", file=sys.stderr)
                self.restarts.append(run.restart_reason)
                self.start(run)
        return None

    def wait(self) -> int:
        while (status := self.status()) is None:
            time.sleep(0.1)
        return status


@contextmanager
def run_graph(
    plan: GraphPlan,
    single_process: bool = False,
    namespace: str = "",
    remaps: Sequence[str] = (),
    restart: bool = True,
) -> Iterator[RunningGraph]:
    """Starts the nodes of the plan, and ends them all on exit."""
    rules, parameters = remap_arguments(namespace, remaps), plan.parameters
    groups = [parameters] if single_process else [{node: parameters[node]} for node in parameters]
    with tempfile.TemporaryDirectory(prefix="girsdf-") as folder:
        graph = RunningGraph(Path(folder), rules, plan.environment())
        try:
            end_with_output()
            with graph.processes:
                for group in groups:
                    graph.start(ProcessRun(group, restart))
                yield graph
        finally:
            for run in graph.runs.values():
                run.free_shared_memory()


def remap_arguments(namespace: str, remaps: Sequence[str]) -> list[str]:
    """ROS's arguments, checked here so that a mistake is reported once and not by every node."""
    if namespace.strip("/"):
        remaps = [*remaps, f"__ns:=/{namespace.strip('/')}"]
    for remap in remaps:
        if remap.startswith(("__node:=", "__name:=")):
            raise UserError("The nodes cannot be renamed; set a graph apart with --namespace.")
        if not re.fullmatch(f"{ROS_NAME}:={ROS_NAME}", remap, re.ASCII):
            raise UserError(
                f"ROS cannot remap {remap!r}; write FROM:=TO, and names of letters, digits and "
                "underscores that do not start with a digit."
            )
    return [argument for remap in remaps for argument in ("--remap", remap)]
