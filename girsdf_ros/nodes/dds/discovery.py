"""Waits for DDS to discover the processes that were already running.

A new Fast DDS participant announces itself just before it starts to listen. The others answer only
once, and on the same machine often sooner than that, so it then hears of them only with their next
regular announcement. Ours are frequent (config/fastdds*.xml); other programs' are 3 s apart.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

from rclpy.utilities import get_default_context

from girsdf_ros.nodes.dds.private_network import private_nodes
from girsdf_ros.nodes.dds.rclpy_internals import reader_ids

ANNOUNCED_WITHIN_S = 3.7
"""Those 3 s, plus a margin for the graph's other processes to join and for topics to match.
Matching takes longer when a message has to be resent, or the other process is busy."""
GIVEN_UP_AFTER_S = 10.0
"""A process on this machine that is still unknown by then is suspended, or no ROS program."""
REPEATED_WITHIN_S = 1.5
"""A process that answers late has been dropping messages, and DDS repeats those a second apart."""
FIRST_PORT, PORTS_PER_DOMAIN, FIRST_PARTICIPANT = 7400, 250, 10
"""By the RTPS standard, each participant on a machine takes the domain's next free pair."""

_joined_at: list[float] = []


def note_joining() -> None:
    """Call once the process has its DDS participants, which it makes with its first nodes."""
    _joined_at.append(time.monotonic())


def await_subscribers(node: Any, stop: Event, settle_s: float) -> None:
    """Returns `settle_s` after `node` has discovered the earlier processes. Those on this machine
    can be counted. Those on others cannot, so it also waits out `ANNOUNCED_WITHIN_S`."""
    joined_at = _joined_at[0] if _joined_at else time.monotonic()
    nodes = (node, *private_nodes)
    while time.monotonic() < joined_at + GIVEN_UP_AFTER_S and any(map(_any_undiscovered, nodes)):
        if stop.wait(0.05):
            return
        if time.monotonic() + settle_s > joined_at + ANNOUNCED_WITHIN_S:
            settle_s = REPEATED_WITHIN_S
    stop.wait(max(settle_s, joined_at + ANNOUNCED_WITHIN_S - time.monotonic()))


def _any_undiscovered(node: Any) -> bool:
    # Every ROS participant reads this topic, and announces that along with its subscriptions.
    ids = reader_ids(node, "ros_discovery_info")
    # Fast DDS begins an id with two bytes each for the vendor, the machine and the process.
    process = (os.getpid() % 2**16).to_bytes(2, "little")
    here = {each[:4] for each in ids if each[4:6] == process}
    return bool(here) and sum(each[:4] in here for each in ids) < _participants_here()


def _participants_here() -> int:
    first = FIRST_PORT + PORTS_PER_DOMAIN * get_default_context().get_domain_id()
    with suppress(OSError):
        bound = re.findall(r"^ *\d+: \w+:(\w+)", Path("/proc/net/udp").read_text(), re.MULTILINE)
        ports = range(first + FIRST_PARTICIPANT, first + PORTS_PER_DOMAIN, 2)
        return len({int(port, 16) for port in bound}.intersection(ports))
    return 0
