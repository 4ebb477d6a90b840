"""Starts ROS, runs the callbacks of one process's nodes, and shuts ROS down."""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import try_shutdown

from girsdf_ros.core.errors import UserError, one_line

if TYPE_CHECKING:  # Importing it is slow, and would delay joining DDS.
    from girsdf_ros.nodes.base.node import BaseNode

SIGNAL_CHECK_S = 0.25


class RosSession(AbstractContextManager["RosSession"]):
    """Callbacks run in a thread of their own, so that a signal never lands inside one."""

    def __init__(self, arguments: Sequence[str] = ()) -> None:
        try:
            rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise UserError(f"ROS cannot start: {one_line(error)}") from error
        self._executor = SingleThreadedExecutor()
        self._nodes: list[BaseNode] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run_callbacks, name="callbacks")
        self._error: Exception | None = None

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._executor.wake()
        if self._thread.is_alive():
            self._thread.join()
        for node in self._nodes:
            node.destroy_node()
        try_shutdown()

    def add[AnyNode: "BaseNode"](self, node: AnyNode) -> AnyNode:
        self._nodes.append(node)
        self._executor.add_node(node)
        return node

    def spin(self, timeout_s: float | None = None) -> bool:
        """Starts the callbacks' thread, and waits up to `timeout_s`. True once a node is done."""
        if self._thread.ident is None:
            self._thread.start()
        end = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        # Short waits, since a signal that another thread receives does not interrupt this one.
        while not (done := self._closing.wait(min(SIGNAL_CHECK_S, end - time.monotonic()))):
            if time.monotonic() >= end:
                break
        if self._error:
            raise self._error
        return done

    def _run_callbacks(self) -> None:
        try:
            while not self._closing.is_set() and not any(node.done for node in self._nodes):
                self._executor.spin_once()
        except Exception as error:
            self._error = error
        self._closing.set()
