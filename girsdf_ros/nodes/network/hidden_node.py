"""A ROS node with no services or parameters, which `ros2 node list` leaves out."""

from collections.abc import Sequence
from typing import Any

from rclpy.context import Context
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl


def hidden_node(name: str, context: Context, namespace: str = "", rules: Sequence[str] = ()) -> Any:
    """A `__ns:=` rule, here or on the context's command line, wins over `namespace`.

    It is rclpy's binding, since rclpy's own Node would first load NumPy and many types of message.
    """
    remaps = [word for rule in (f"__node:=_{name}", *rules) for word in ("--remap", rule)]
    return rcl.Node(f"_{name}", namespace, context.handle, ["--ros-args", *remaps], True, False)
