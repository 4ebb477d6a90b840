"""`python -m test.hosts.listener TOPIC=TYPE...`: an ordinary subscriber with default QoS. It prints
each topic's name when it first hears it."""

import importlib
import sys
from contextlib import suppress
from functools import cache

import rclpy

if __name__ == "__main__":
    rclpy.init(args=[])
    node, tell = rclpy.create_node("listener"), cache(lambda topic: print(topic, flush=True))
    for topic, _, kind in (argument.partition("=") for argument in sys.argv[1:]):
        module, _, name = kind.replace("/", ".").rpartition(".")
        kind = getattr(importlib.import_module(module), name)
        node.create_subscription(kind, topic, lambda _, topic=topic: tell(topic), 1, raw=True)
    with suppress(Exception):  # Whichever rclpy raises on SIGTERM.
        rclpy.spin(node)
