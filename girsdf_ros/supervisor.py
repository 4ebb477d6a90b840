"""Runs the graph's processes where there is no `ros2 launch`."""

import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml

from girsdf_ros.common.errors import UserError
from girsdf_ros.common.interruption import end_with_parent

GRACE_S = 5.0
ROS_NAME = r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*"


class RunningGraph:
    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def status(self) -> int | None:
        """None while every node runs; once one has ended, the status to end with."""
        for name, process in self.processes.items():
            if (status := process.poll()) is not None:
                if status < 0:
                    raise UserError(f"{name} was ended by {signal.Signals(-status).name}.")
                return status
        return None

    def wait(self) -> int:
        while (status := self.status()) is None:
            time.sleep(0.1)
        return status

    def stop(self) -> None:
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + GRACE_S
        for process in self.processes.values():
            try:
                process.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def run_graph(
    parameters: Mapping[str, Mapping[str, object]],
    single_process: bool = False,
    namespace: str = "",
    remaps: Sequence[str] = (),
) -> Iterator[RunningGraph]:
    """Starts the nodes that `parameters` names, and leaves none behind."""
    rules = remap_arguments(namespace, remaps)
    groups = [list(parameters)] if single_process else [[node] for node in parameters]
    with tempfile.TemporaryDirectory(prefix="girsdf-") as folder:
        file = Path(folder) / "parameters.yaml"
        sections = {f"/**/{node}": {"ros__parameters": p} for node, p in parameters.items()}
        file.write_text(yaml.safe_dump(sections))
        arguments = ["--ros-args", "--params-file", str(file), *rules]
        graph = RunningGraph()
        try:
            for group in groups:
                graph.processes[", ".join(group)] = subprocess.Popen(
                    # -P: a file in the user's folder must not stand in for one of our imports.
                    [sys.executable, "-P", "-m", "girsdf_ros.ros.process", *group, *arguments],
                    # Ctrl-C reaches only this process, and the nodes end even if it is killed.
                    process_group=0,
                    preexec_fn=end_with_parent,
                )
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
