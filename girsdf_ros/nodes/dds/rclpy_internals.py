"""Every use of rclpy's private API. Check this file first when moving to another ROS release.

The public API cannot make a node without services, publish through another DDS participant, or
take a message outside an executor.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rclpy.context import Context
from rclpy.event_handler import PublisherEventCallbacks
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
