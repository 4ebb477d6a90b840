"""Lets one graph run in a namespace, and ends any second one.

Each process advertises its launcher's claim in the name of a hidden node, which other machines see,
and in the name of an abstract socket, which this machine sees at once, even if the process is
frozen. Both vanish with the process, so a graph that was killed cannot block the next.
"""

import os
import socket
import time
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

from rclpy.utilities import get_default_context

from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.nodes.dds.claims import CLAIM, Claim, SecondGraphError, claims_in
from girsdf_ros.nodes.dds.isolation import confined_to_this_machine
from girsdf_ros.nodes.dds.rclpy_internals import HiddenNode

HEARD_WITHIN_S = 1.3
"""Another machine's nodes announce themselves every second (config/fastdds*.xml)."""
ENDED_WITHIN_S = 4.0
"""How long to wait for another graph that may be shutting down."""
POLL_S = 0.05


class OneGraph(AbstractContextManager["OneGraph"]):
    """The claim of the process that runs the nodes `names`. Without a launcher, it covers those."""

    def __init__(self, names: Sequence[str], arguments: Sequence[str]) -> None:
        rules = [word.removeprefix(f"{names[0]}:") for word in arguments]
        self._namespace_rules = [rule for rule in rules if rule.startswith("__ns:=")]
        new_names = [r.partition(":=")[2] for r in rules if r.startswith(("__node:=", "__name:="))]
        # A renamed node runs beside the graph's own node, so the two do not conflict.
        own_claim = Claim.new(new_names[:1] or names)
        self._claim = next(iter(claims_in(os.environ.get(CLAIM, ""))), own_claim)
        self._restarted = bool(os.environ.get(RESTARTED))
        self._advertised = ExitStack()
        self.node = self._advertise(running=self._restarted)
        self._heard_at = time.monotonic() + (0 if confined_to_this_machine() else HEARD_WITHIN_S)

    def __exit__(self, *_: object) -> None:
        self._advertised.close()

    def wait_for_turn(self) -> None:
        """Call before the nodes are made. Of two graphs that start together, the earlier runs."""
        if self._restarted:
            return
        give_up = time.monotonic() + ENDED_WITHIN_S
        while replace(self._claim, running=True) not in (claims := claims_around(self.node)):
            rivals = self._claim.rivals(claims)
            running = {rival.launch for rival in rivals if rival.running}
            late = time.monotonic() > give_up
            starting = {rival.launch for rival in rivals} - running
            if any(launch < self._claim.launch for launch in starting) or (running and late):
                raise SecondGraphError
            # A later graph that is starting gives way, unless it has already finished its check.
            if late or (not rivals and time.monotonic() > self._heard_at):
                break
            Event().wait(POLL_S)  # Unlike time.sleep, this works under libfaketime.
        self.node = self._advertise(running=True)

    def check(self) -> None:
        """Graphs can also meet while they run, as when a cable is plugged in. The later ends."""
        rivals = self._claim.rivals(_announced(self.node))
        if any(rival.running and rival.launch < self._claim.launch for rival in rivals):
            raise SecondGraphError

    def _advertise(self, running: bool) -> HiddenNode:
        """The new names appear before the old ones go, so the claim is never missing."""
        name = f"{replace(self._claim, running=running).text}_{os.getpid()}"
        with self._advertised.pop_all():
            node = HiddenNode(name, get_default_context(), rules=self._namespace_rules)
            self._advertised.callback(node.destroy_node)
            holder = self._advertised.enter_context(socket.socket(socket.AF_UNIX))
            holder.bind(f"\0{_socket_prefix(node)}{name}")
        return node


def claims_around(node: Any) -> set[Claim]:
    """All claims in the node's namespace and DDS domain."""
    prefix = f"@{_socket_prefix(node)}"
    sockets = Path("/proc/net/unix").read_text(errors="replace").split("\n")
    return _announced(node) | claims_in(" ".join(line for line in sockets if prefix in line))


def _announced(node: Any) -> set[Claim]:
    here = node.get_namespace()
    names = (name for name, namespace in node.get_node_names_and_namespaces() if namespace == here)
    return claims_in(" ".join(names))


def _socket_prefix(node: Any) -> str:
    """A socket's name has too little room for a long namespace."""
    namespace = zlib.crc32(node.get_namespace().encode())
    return f"girsdf/{get_default_context().get_domain_id()}/{namespace:08x}/"
