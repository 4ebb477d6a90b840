"""Publishes pictures and gaze where only this machine can subscribe to them.

DDS offers all of a participant's topics to whoever finds it. So a process that publishes pictures
or gaze has a second participant for them, bound to loopback. Subscribers on this machine find it
as they find any other. ROS's own LOCALHOST range would not do: it still answers a machine that
names this one in ROS_STATIC_PEERS.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event

from rclpy.context import Context
from rclpy.utilities import get_rmw_implementation_identifier

from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.dds.fastdds import PICTURE_NODES, switch_to_private_profile
from girsdf_ros.nodes.dds.isolation import (
    PEER_VARIABLES,
    RANGE,
    SHARED_TOPICS,
    confined_to_this_machine,
    shares_all,
)
from girsdf_ros.nodes.dds.rclpy_internals import HiddenNode

PRIVATE_TYPES = {
    "Image",
    "CompressedImage",
    "Gaze",
    "Scene",
    "AlignedGaze",
    "GazeMap",
    "ScoredObjects",
    "TagView",
}
"""The messages that hold pictures or gaze."""
PUBLISHING_NODES = {*PICTURE_NODES, "gaze_alignment", "gaze_map", "gaze_yolo"}
FOUND_WITHIN_S = 10.0
OR_SHARE = "or let other machines have them with --share-video"

private_nodes: list[HiddenNode] = []
"""Holds the hidden node that publishes them, inside `private_network`."""


def needs_private_network(middleware: str) -> bool:
    """False if the user shares everything, or keeps all of ROS off the network."""
    if shares_all():
        return False
    if middleware.startswith("rmw_fastrtps"):
        return os.environ.get(RANGE) != "OFF"
    # Cyclone DDS has one set of sockets for a process, so all its topics are private or none.
    if middleware == "rmw_cyclonedds_cpp" and confined_to_this_machine():
        return False
    raise UserError(
        f"{middleware} cannot keep pictures and gaze on this machine; run girsdf with "
        f"RMW_IMPLEMENTATION=rmw_fastrtps_cpp, {OR_SHARE}."
    )


@contextmanager
def private_network(names: Sequence[str], namespace: str) -> Iterator[None]:
    """Adds the loopback participant if the nodes `names` need it. Call after joining DDS."""
    if PUBLISHING_NODES.isdisjoint(names) or not _needed():
        yield
        return
    if not switch_to_private_profile(names):
        raise UserError(
            "This Fast DDS cannot keep pictures and gaze on this machine; use ROS 2 Jazzy's, "
            f"{OR_SHARE}."
        )
    context = Context()
    with _without_discovery_settings():
        context.init(args=[], initialize_logging=False)
        private_nodes.append(HiddenNode(f"{names[0]}_private", context, namespace))
    try:
        yield
    finally:
        private_nodes.pop().destroy_node()
        context.try_shutdown()


def check_reach(node: HiddenNode) -> None:
    """Refuses a set-up in which `node`, and so the graph's other nodes, would get no pictures."""
    give_up = time.monotonic() + FOUND_WITHIN_S
    for private in private_nodes:
        while (private.name, private.get_namespace()) not in node.get_node_names_and_namespaces():
            if time.monotonic() > give_up:
                raise UserError(
                    "Pictures and gaze stay on 127.0.0.1, where this ROS set-up does not look; "
                    "allow that address in your DDS profile and use no discovery server, "
                    f"{OR_SHARE}."
                )
            Event().wait(0.02)  # Unlike time.sleep, this works under libfaketime.


def is_private(kind: type, topic: str) -> bool:
    shared = os.environ.get(SHARED_TOPICS, "").split()
    return kind.__name__ in PRIVATE_TYPES and topic not in shared and _needed()


def private_node() -> HiddenNode:
    assert private_nodes, "a node that publishes pictures or gaze must be in PUBLISHING_NODES"
    return private_nodes[0]


def _needed() -> bool:
    return needs_private_network(get_rmw_implementation_identifier())


@contextmanager
def _without_discovery_settings() -> Iterator[None]:
    """Hides the variables for which ROS would add transports and peers to our profile."""
    saved = {
        name: os.environ.pop(name, None) for name in (RANGE, "ROS_LOCALHOST_ONLY", *PEER_VARIABLES)
    }
    os.environ[RANGE] = "SYSTEM_DEFAULT"
    try:
        yield
    finally:
        del os.environ[RANGE]
        os.environ.update({name: value for name, value in saved.items() if value is not None})
