"""Runs plain callbacks for a fraction of what rclpy's executor spends on each.

That one builds a wait set twice for every message, and runs the callback as a task. Its
EventsExecutor spins while a coroutine waits.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

from rclpy.event_handler import EventHandler
from rclpy.exceptions import InvalidHandle
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl

if TYPE_CHECKING:  # A process joins DDS before it loads this.
    from rclpy.node import Node


class LeanExecutor:
    """Takes `nodes` over. They may have timers, subscriptions, services and QoS events, whose
    callbacks are no coroutines. These run in that order, once each for every wait."""

    def __init__(self, nodes: Sequence["Node"]) -> None:
        self._nodes = nodes
        self._context: Any = nodes[0].context
        self._guard: Any = GuardCondition(None, None, self._context)
        self._in_use = ExitStack()
        self._changed = True
        self._thread: int | None = None
        for node in nodes:
            node.executor = self  # type: ignore[assignment]

    @staticmethod
    def suits(node: "Node") -> bool:
        """Not with clients or actions, whose futures need rclpy's tasks."""
        only_events = all(isinstance(waitable, EventHandler) for waitable in node.waitables)
        return only_events and not [*node.clients, *node.guards]

    def add_node(self, node: "Node") -> None:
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
            self._gather()
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        wait_set.wait(-1)
        due = [
            runs[pointer]
            for kind, runs in self._runs.items()
            for pointer in wait_set.get_ready_entities(kind)
        ]
        due += [partial(_tell, event) for event in self._events if event.is_ready(wait_set)]
        for run in due:
            if not self._changed:
                run()

    def release(self) -> None:
        self._in_use.close()

    def _gather(self) -> None:
        """What is gathered is kept from being destroyed until the next time."""
        assert all(map(self.suits, self._nodes))
        self._changed, self._thread = False, threading.get_ident()
        self.release()
        timers = self._hold([timer for node in self._nodes for timer in node.timers])
        inputs = self._hold([each for node in self._nodes for each in node.subscriptions])
        services = self._hold([service for node in self._nodes for service in node.services])
        self._events = self._hold([event for node in self._nodes for event in node.waitables])
        self._wait_set = wait_set = rcl.WaitSet(
            len(inputs), 1, len(timers), 0, len(services), len(self._events), self._context.handle
        )
        self._additions: list[tuple[Callable[[Any], object], Any]] = [
            (wait_set.add_guard_condition, self._guard.handle),
            *((wait_set.add_timer, timer.handle) for timer in timers),
            *((wait_set.add_subscription, each.handle) for each in inputs),
            *((wait_set.add_service, service.handle) for service in services),
            *((event.add_to_wait_set, wait_set) for event in self._events),
        ]
        self._runs: dict[str, dict[int, Callable[[], None]]] = {
            "timer": {timer.handle.pointer: partial(_ring, timer) for timer in timers},
            "subscription": {
                each.handle.pointer: partial(_take, each, _wanted(each.callback)) for each in inputs
            },
            "service": {service.handle.pointer: partial(_serve, service) for service in services},
        }

    def _hold(self, entities: list[Any]) -> list[Any]:
        held = []
        for entity in entities:
            with suppress(InvalidHandle):
                self._in_use.enter_context(getattr(entity, "handle", entity))
                held.append(entity)
        return held


def _wanted(callback: Callable[..., None]) -> int:
    """The message alone, or what is known about it too."""
    try:
        signature(callback).bind(None)
    except TypeError:
        return 2
    return 1


def _ring(timer: Any) -> None:
    # An earlier callback may have reset it.
    if timer.handle.is_timer_ready():
        timer.handle.call_timer()
        timer.callback()


def _take(subscription: Any, wanted: int) -> None:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        subscription.callback(*taken[:wanted])


def _serve(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)


def _tell(event: Any) -> None:
    if status := event.take_data():
        event.callback(status)
