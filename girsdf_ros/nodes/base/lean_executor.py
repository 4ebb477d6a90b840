"""An executor for plain callbacks, which costs far less CPU a message than rclpy's own.

rclpy's SingleThreadedExecutor builds a wait set twice for every message, and runs each callback as
a task. Its EventsExecutor busy-waits while a coroutine is waiting.
"""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from rclpy.event_handler import EventHandler
from rclpy.guard_condition import GuardCondition

from girsdf_ros.nodes.dds.rclpy_internals import WaitSet


class LeanExecutor:
    """Becomes the executor of `nodes`. After each wait it runs the ready timers, subscriptions,
    services and QoS events, in that order and once each. No callback may be a coroutine."""

    def __init__(self, nodes: Sequence[Any]) -> None:
        self._nodes = nodes
        self._guard = GuardCondition(None, None, nodes[0].context)
        self._in_use = ExitStack()
        self._changed = True
        self._thread: int | None = None
        for node in nodes:
            node.executor = self

    @staticmethod
    def can_run(node: Any) -> bool:
        """False for a node with clients or actions, whose futures need rclpy's tasks."""
        only_events = all(isinstance(waitable, EventHandler) for waitable in node.waitables)
        return only_events and not [*node.clients, *node.guards]

    def add_node(self, node: Any) -> None:
        """rclpy calls this on a node's new executor."""

    def wake(self) -> None:
        """rclpy calls this whenever a node gains or loses an entity."""
        self._changed = True
        self._guard.trigger()
        # A callback may replace a subscription by one of another type, once the old one is gone.
        if threading.get_ident() == self._thread:
            self.release()

    def spin_once(self) -> None:
        if self._changed:
            assert all(map(self.can_run, self._nodes))
            self._changed, self._thread = False, threading.get_ident()
            self.release()
            self._wait_set = WaitSet(self._nodes, self._guard, self._in_use)
        for run in self._wait_set.wait():
            if not self._changed:
                run()

    def release(self) -> None:
        """Allows the entities in the wait set to be destroyed."""
        self._in_use.close()
