"""Every use of rclpy's private API. Check this file first when moving to another ROS release.

The public API cannot make a node without services, publish through another DDS participant, take
a message outside an executor, or keep a wait set from one wait to the next.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.context import Context
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.exceptions import InvalidHandle
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.qos import QoSProfile
from rclpy.type_support import check_is_valid_msg_type

if TYPE_CHECKING:  # It loads NumPy and many message types, which would delay joining DDS.
    from rclpy.node import Node


class HiddenNode:
    """A node without services or parameters, which `ros2 node list` leaves out. It is quick to
    make, and has the few methods of rclpy's `Node` that we need."""

    def __init__(
        self, name: str, context: Context, namespace: str = "", rules: Sequence[str] = ()
    ) -> None:
        """A `__ns:=` rule, here or on the context's command line, overrides `namespace`."""
        self.name = f"_{name}"
        remaps = [word for rule in (f"__node:={self.name}", *rules) for word in ("--remap", rule)]
        arguments = ["--ros-args", *remaps]
        self.handle = rcl.Node(self.name, namespace, context.handle, arguments, True, False)
        self.get_namespace = self.handle.get_namespace
        self.get_node_names_and_namespaces = self.handle.get_node_names_and_namespaces
        self.destroy_node = self.handle.destroy_when_not_in_use

    def publisher_for(
        self, owner: "Node", kind: type, topic: str, depth: int, publisher_class: type
    ) -> Any:
        """Like `owner.create_publisher`, but it publishes through this node's DDS participant."""
        check_is_valid_msg_type(kind)  # This also loads the type's library.
        name, qos = owner.resolve_topic_name(topic), QoSProfile(depth=depth)
        handle = rcl.Publisher(self.handle, kind, name, qos.get_c_qos_profile())
        events = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = publisher_class(handle, kind, name, qos, events, owner.default_callback_group)
        owner._publishers.append(publisher)  # The owner destroys it along with its others.
        return publisher


def reader_ids(node: "Node | HiddenNode", dds_topic: str) -> list[bytes]:
    """The id of each DDS reader of the topic that `node` has discovered."""
    readers = rcl.rclpy_get_subscriptions_info_by_topic(node.handle, dds_topic, True)
    return [bytes(reader["endpoint_gid"]) for reader in readers]


def take_message(subscription: Any) -> tuple[Any, dict[str, Any]] | None:
    """The oldest queued message and its metadata, or None if the queue is empty."""
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, subscription.raw)


class WaitSet:
    """Waits on `guard`, and on the timers, subscriptions, services and QoS events that `nodes`
    have now. None of these can be destroyed until `in_use` is closed."""

    def __init__(self, nodes: Sequence["Node"], guard: Any, in_use: ExitStack) -> None:
        def hold(kind: str) -> list[Any]:
            held = []
            for entity in [entity for node in nodes for entity in getattr(node, kind)]:
                with suppress(InvalidHandle):
                    in_use.enter_context(getattr(entity, "handle", entity))
                    held.append(entity)
            return held

        timers, inputs, services = hold("timers"), hold("subscriptions"), hold("services")
        self._events = hold("waitables")
        sizes = len(inputs), 1, len(timers), 0, len(services), len(self._events)
        self._wait_set = wait_set = rcl.WaitSet(*sizes, nodes[0].context.handle)
        self._additions: list[tuple[Callable[[Any], object], Any]] = [
            (wait_set.add_guard_condition, guard.handle),
            *((wait_set.add_timer, timer.handle) for timer in timers),
            *((wait_set.add_subscription, each.handle) for each in inputs),
            *((wait_set.add_service, service.handle) for service in services),
            *((event.add_to_wait_set, wait_set) for event in self._events),
        ]
        self._runs: dict[str, dict[int, Callable[[], None]]] = {
            "timer": {each.handle.pointer: partial(_run_timer, each) for each in timers},
            "subscription": {each.handle.pointer: partial(_run_input, each) for each in inputs},
            "service": {each.handle.pointer: partial(_run_service, each) for each in services},
        }

    def wait(self) -> list[Callable[[], None]]:
        """Blocks until something is ready, and returns a function to run for each that is."""
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        wait_set.wait(-1)
        ready = [
            runs[pointer]
            for kind, runs in self._runs.items()
            for pointer in wait_set.get_ready_entities(kind)
        ]
        return ready + [partial(_run_event, e) for e in self._events if e.is_ready(wait_set)]


def _run_timer(timer: Any) -> None:
    # An earlier callback may have reset the timer.
    if timer.handle.is_timer_ready():
        timer.handle.call_timer()
        timer.callback()


def _run_input(subscription: Any) -> None:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        message_only = subscription._callback_type is subscription.CallbackType.MessageOnly
        subscription.callback(*(taken[:1] if message_only else taken))


def _run_service(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)


def _run_event(event: Any) -> None:
    if status := event.take_data():
        event.callback(status)
