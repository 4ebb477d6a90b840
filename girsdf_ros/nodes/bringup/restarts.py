"""Decides whether a node's process that has ended is restarted. Both launchers use this."""

import fcntl
import signal
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.interruption import CRASHED, RESTARTED
from girsdf_ros.nodes.dds.claims import REFUSED, SecondGraphError
from girsdf_ros.nodes.graph import is_recording

Parameters = Mapping[str, Mapping[str, object]]

STARTING_S = 5.0
"""A node that crashes this soon after the graph's start would only crash again."""
MOST_RESTARTS, RECOVERED_S = 3, 60.0
"""The limit on restarts in a row, and the uptime after which the count starts again."""
SHARED_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class ProcessRun:
    """One run of a process, made just before it starts."""

    parameters: Parameters
    """The parameters of each node in the process."""
    may_restart: bool = True
    restart_reason: str = ""
    """A message for the user. Empty for the first run."""
    restarts: int = 0
    started_at: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return ", ".join(self.parameters)

    @property
    def environment(self) -> dict[str, str]:
        return {RESTARTED: "1"} if self.restart_reason else {}

    def next_run(self, status: int) -> "ProcessRun | None":
        """The run that replaces this one, or None if the graph should end with `status`.
        Raises `UserError` if it should end and the node has not told the user why."""
        self.free_shared_memory()
        if status == REFUSED:
            raise SecondGraphError
        # A node that is sent SIGTERM ends with 0, as the eye_tracker does after a recording.
        told_to_end = status == 0 and self.may_restart and not self._plays_once()
        if not (status < 0 or status == CRASHED or told_to_end):
            return None
        what = f"{self.name} {_describe_exit(status)}"
        uptime_s = time.monotonic() - self.started_at
        if not self.may_restart:
            raise UserError(f"{what}.")
        if status == CRASHED and not self.restart_reason and uptime_s < STARTING_S:
            raise UserError(f"{what} while starting; the cause is above.")
        restarts = 1 + (self.restarts if uptime_s < RECOVERED_S else 0)
        if restarts > MOST_RESTARTS:
            raise UserError(f"{what}, and has now died {restarts} times in a row.")
        parameters = dict(self.parameters)
        if "eye_tracker" in parameters:
            # The other nodes are already subscribed, and confirming that would take seconds.
            parameters["eye_tracker"] = {**parameters["eye_tracker"], "wait_for_graph": False}
        reason = f"{what}; starting it again."
        return ProcessRun(parameters, restart_reason=reason, restarts=restarts)

    def free_shared_memory(self) -> None:
        """Removes the Fast DDS segments made during this run whose owner has died.

        An owner locks a file beside its segment. Ports stay: their next user resets them.
        """
        started_at = time.time() - (time.monotonic() - self.started_at)
        for lock in SHARED_MEMORY.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
            segment = lock.with_name(lock.name.removesuffix("_el"))
            # An owner locks before it makes its segment, so without one it may just be starting.
            with suppress(OSError), lock.open() as file:
                if segment.exists() and lock.stat().st_mtime >= started_at:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    segment.unlink()
                    lock.unlink()

    def _plays_once(self) -> bool:
        eye_tracker = self.parameters.get("eye_tracker")
        return bool(
            eye_tracker and not eye_tracker["loop"] and is_recording(str(eye_tracker["source"]))
        )


def _describe_exit(status: int) -> str:
    if status < 0:
        names = {number.value: number.name for number in signal.Signals}
        return f"was ended by {names.get(-status, 'a signal')}"
    return "crashed" if status else "was told to end"
