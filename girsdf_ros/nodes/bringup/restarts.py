"""What becomes of a node's process that has ended. Both launchers follow this."""

import fcntl
import signal
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.interruption import CRASHED, RESTARTED
from girsdf_ros.nodes.graph import is_recording
from girsdf_ros.nodes.network.claims import CLAIM, REFUSED, Claim, SecondGraphError
from girsdf_ros.nodes.network.isolation import SHARED_TOPICS

Parameters = Mapping[str, Mapping[str, object]]

STARTING_S = 5.0
"""A node that crashes this soon after the graph's start would only crash again."""
MOST_RESTARTS, RECOVERED_S = 3, 60.0
"""So many in a row, unless the node has run for so long in between."""
SHARED_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Life:
    """One run of a process, made just before it starts."""

    parameters: Parameters
    """Of each node in it."""
    restart: bool = True
    cause: str = ""
    """For the user: why this run is needed. Empty for the first."""
    restarts: int = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def name(self) -> str:
        return ", ".join(self.parameters)

    @property
    def environment(self) -> dict[str, str]:
        return {RESTARTED: "1"} if self.cause else {}

    def after(self, status: int) -> "Life | None":
        """The next run, or None if the graph ends with this status and the node has said why.

        Raises `UserError` where it ends and the node could not.
        """
        self.free_shared_memory()
        if status == REFUSED:
            raise SecondGraphError
        # A node that is sent SIGTERM ends with 0, as the eye_tracker does after a recording.
        told_to_end = status == 0 and self.restart and not self._plays_once()
        if not (status < 0 or status == CRASHED or told_to_end):
            return None
        what = f"{self.name} {fate(status)}"
        lived_s = time.monotonic() - self.began
        if not self.restart:
            raise UserError(f"{what}.")
        if status == CRASHED and not self.cause and lived_s < STARTING_S:
            raise UserError(f"{what} while starting; the cause is above.")
        restarts = 1 + (self.restarts if lived_s < RECOVERED_S else 0)
        if restarts > MOST_RESTARTS:
            raise UserError(f"{what}, and has now died {restarts} times in a row.")
        parameters = dict(self.parameters)
        if "eye_tracker" in parameters:
            # The others are listening already, and waiting to be sure of it takes seconds.
            parameters["eye_tracker"] = {**parameters["eye_tracker"], "wait_for_graph": False}
        return Life(parameters, cause=f"{what}; starting it again.", restarts=restarts)

    def free_shared_memory(self) -> None:
        """Removes the Fast DDS segments made during this run whose owner has died.

        An owner locks a file beside its segment. Ports are left: their next user renews them.
        """
        began = time.time() - (time.monotonic() - self.began)
        for lock in SHARED_MEMORY.glob(f"fastrtps_{'[0-9a-f]' * 16}_el"):
            segment = lock.with_name(lock.name.removesuffix("_el"))
            # Only a segment's existence shows that its owner has got as far as locking.
            with suppress(OSError), lock.open() as file:
                if segment.exists() and lock.stat().st_mtime >= began:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    segment.unlink()
                    lock.unlink()

    def _plays_once(self) -> bool:
        eye_tracker = self.parameters.get("eye_tracker")
        return bool(
            eye_tracker and not eye_tracker["loop"] and is_recording(str(eye_tracker["source"]))
        )


def graph_environment(parameters: Parameters, shared: Sequence[str]) -> dict[str, str]:
    """What one run of a launcher gives all its processes, restarted ones too."""
    return {CLAIM: Claim.new(parameters).text, SHARED_TOPICS: " ".join(shared)}


def fate(status: int) -> str:
    if status < 0:
        names = {number.value: number.name for number in signal.Signals}
        return f"was ended by {names.get(-status, 'a signal')}"
    return "crashed" if status else "was told to end"
