"""Runs the graph's processes where there is no `ros2 launch`."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.children import end_all, follow_parent, suspended_together
from girsdf_ros.core.processes.interruption import end_with_output, stop_if_signalled
from girsdf_ros.nodes.bringup.restarts import Life, Parameters, fate, graph_environment

GRACE_S = 5.0
ROS_NAME = r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*"


class RunningGraph:
    """Processes that end together."""

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def status(self) -> int | None:
        """None while the graph runs; then the status to end with."""
        stop_if_signalled()
        for name, process in self.processes.items():
            if (status := process.poll()) is not None and not self._replace(name, status):
                if status < 0:
                    raise UserError(f"{name} {fate(status)}.")
                return status
        return None

    def wait(self) -> int:
        while (status := self.status()) is None:
            time.sleep(0.1)
        return status

    def stop(self) -> None:
        end_all(self.processes, GRACE_S)

    def _replace(self, name: str, status: int) -> bool:
        return False


class SupervisedGraph(RunningGraph):
    """`status` starts dead nodes again, and those end when the thread that called it does."""

    def __init__(self, folder: Path, rules: Sequence[str], environment: dict[str, str]) -> None:
        super().__init__()
        self.restarts: list[str] = []
        """What befell each process that was started again."""
        self._lives: dict[str, Life] = {}
        self._folder, self._rules, self._environment = folder, rules, environment

    def start(self, life: Life) -> None:
        file = self._folder / f"{life.name}.yaml"
        sections = {f"/**/{node}": {"ros__parameters": p} for node, p in life.parameters.items()}
        # JSON is YAML with all text quoted; unquoted, ROS would read a folder 1e3 as a number.
        file.write_text(json.dumps(sections, ensure_ascii=False), "utf-8")
        arguments = [*life.parameters, "--ros-args", "--params-file", str(file), *self._rules]
        self._lives[life.name] = life
        self.processes[life.name] = subprocess.Popen(
            # -P: a file in the user's folder must not stand in for one of our imports.
            [sys.executable, "-P", "-m", "girsdf_ros.nodes.bringup.process", *arguments],
            env=os.environ | self._environment | life.environment,
            preexec_fn=follow_parent,
        )

    def stop(self) -> None:
        super().stop()
        for life in self._lives.values():
            life.free_shared_memory()

    def _replace(self, name: str, status: int) -> bool:
        if successor := self._lives[name].after(status):
            print(f"girsdf: {successor.cause}", file=sys.stderr)
            self.restarts.append(successor.cause)
            self.start(successor)
        return successor is not None


@contextmanager
def run_graph(
    parameters: Parameters,
    single_process: bool = False,
    namespace: str = "",
    remaps: Sequence[str] = (),
    restart: bool = True,
    shared: Sequence[str] = (),
) -> Iterator[SupervisedGraph]:
    """Starts the nodes that `parameters` names, and leaves none behind."""
    rules = remap_arguments(namespace, remaps)
    groups = [parameters] if single_process else [{node: parameters[node]} for node in parameters]
    with tempfile.TemporaryDirectory(prefix="girsdf-") as folder:
        graph = SupervisedGraph(Path(folder), rules, graph_environment(parameters, shared))
        try:
            end_with_output()
            with suspended_together(graph.processes):
                for group in groups:
                    graph.start(Life(group, restart))
                yield graph
        finally:
            graph.stop()


def remap_arguments(namespace: str, remaps: Sequence[str]) -> list[str]:
    """Checked here, where a mistake is reported once and not by every node."""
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
