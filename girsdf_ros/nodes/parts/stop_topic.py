"""Listens for the stop topic."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Empty

from girsdf_ros.core import topics


def on_stop(node: Node, stop: Callable[[str], None]) -> None:
    """Calls `stop` with the cause, for each message."""
    cause = f"a message came on {node.resolve_topic_name(topics.STOP)}"
    # Subscribe twice: reliably, so that no stop is lost, and best effort, to match any publisher.
    for qos in (10, qos_profile_sensor_data):
        node.create_subscription(Empty, topics.STOP, lambda _: stop(cause), qos)
