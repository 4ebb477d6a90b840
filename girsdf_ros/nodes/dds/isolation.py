"""The environment variables that say what other machines can reach."""

import os

from girsdf_ros.nodes.graph import ALL_TOPICS

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PEER_VARIABLES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE")
SHARED_TOPICS = "GIRSDF_SHARED_TOPICS"
"""The picture and gaze topics that other machines may read, separated by spaces, or `all`. It is
not a ROS parameter, since a process needs it before it joins DDS."""


def shares_all() -> bool:
    return ALL_TOPICS in os.environ.get(SHARED_TOPICS, "").split()


def confined_to_this_machine() -> bool:
    """Whether ROS has been told to look for no other machine."""
    return os.environ.get(RANGE) in ("LOCALHOST", "OFF") and not any(
        map(os.environ.get, PEER_VARIABLES)
    )


def keep_on_this_machine(purpose: str = "demo") -> str:
    """Hides a simulated wearer from other machines, and from a real arm's nodes on this one.

    Call before ROS starts, here or in a child. Returns a namespace that no one else uses.
    """
    os.environ[RANGE] = "LOCALHOST"
    for variable in PEER_VARIABLES:
        os.environ.pop(variable, None)
    return f"girsdf_{purpose}_{os.getpid()}"
