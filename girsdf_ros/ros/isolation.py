"""Keeps a made-up wearer from other machines, and from an arm stack on this one."""

import os


def keep_on_this_machine(purpose: str = "demo") -> str:
    """Call before ROS starts, here or in a child. Returns a namespace that no one else uses."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(variable, None)
    return f"girsdf_{purpose}_{os.getpid()}"
