"""Base classes that give every node checked parameters and automatic diagnostics."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy

from girsdf_ros.core.config.loading import PARAMETERS, load_settings, owners, spec_of
from girsdf_ros.core.config.parameter_file import ROS_OWN_PARAMETERS
from girsdf_ros.core.notices import Notices
from girsdf_ros.nodes.base.diagnostics import PERIOD_S, Diagnostics, Flow
from girsdf_ros.nodes.dds.private_network import is_private, private_node

PATIENCE_S = 5.0
"""How long other nodes have to start and be discovered before one is logged as missing."""


class CountedPublisher(Publisher):
    flow: Flow

    def publish(self, msg: Any) -> None:
        super().publish(msg)
        self.flow.note(msg)


class BaseNode(Node):
    diagnostics: Diagnostics

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.done = False
        """Set in a callback to end the process."""
        self.notices = Notices(self.say)
        """Logs each problem once, and keeps it in the diagnostics until it is over."""
        self.diagnostics = Diagnostics(self, self.notices, PATIENCE_S)
        self.every(PERIOD_S, self.diagnostics.report)

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def say(self, message: str, ok: bool) -> None:
        # rclpy ties each line that logs to one severity, so these cannot be one call.
        if ok:
            self.get_logger().info(message)
        else:
            self.get_logger().warning(message)

    def measure(self, name: str, value: object) -> None:
        """Keeps a value for this node's diagnostics. Safe to call from any thread."""
        self.diagnostics.measured[name] = value

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer that runs on even when simulated time is paused."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(
        self,
        kind: type,
        topic: str,
        callback: Callable[..., None],
        depth: int = 1,
        stamped: bool = False,
    ) -> Any:
        """Subscribes to a steady stream, whose silence the diagnostics report as a fault. It is
        best effort, so any publisher matches. With `stamped`, the callback also gets the time at
        which each message was sent, in seconds on its sender's clock."""
        flow = Flow(self.resolve_topic_name(topic), self.now, hasattr(kind, "header"), steady=True)

        def receive(message: Any, metadata: dict[str, Any]) -> None:
            flow.note(message, metadata["publication_sequence_number"])
            if stamped:
                callback(message, metadata["source_timestamp"] * 1e-9 or None)
            else:
                callback(message)

        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        # The diagnostics detect QoS mismatches, so the executor need not wait on QoS events.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        take: Any = receive  # rclpy's types know only the form without `metadata`.
        subscription = self.create_subscription(kind, topic, take, qos, event_callbacks=events)
        self.diagnostics.inputs[subscription] = flow
        return subscription

    def destroy_subscription(self, subscription: Any) -> bool:
        if flow := self.diagnostics.inputs.pop(subscription, None):
            self.notices.well(flow.topic)
        return bool(super().destroy_subscription(subscription))

    def create_publisher(self, msg_type: Any, topic: str, qos_profile: Any, **options: Any) -> Any:
        """The diagnostics count its messages, unless it is rclpy's own or theirs."""
        if not hasattr(self, "diagnostics"):
            return super().create_publisher(msg_type, topic, qos_profile, **options)
        publisher = self._counted_publisher(msg_type, topic, qos_profile, **options)
        publisher.flow = Flow(publisher.topic_name, self.now, hasattr(msg_type, "header"))
        self.diagnostics.outputs.append(publisher.flow)
        return publisher

    def _counted_publisher(self, kind: type, topic: str, qos: Any, **options: Any) -> Any:
        return Node.create_publisher(
            self, kind, topic, qos, publisher_class=CountedPublisher, **options
        )


class GraphNode(BaseNode):
    """One of the graph's nodes. `settings` holds the defaults, overridden by ROS parameters."""

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        overrides = {}
        for parameter in self.get_parameters_by_prefix(""):
            full_name = f"{name}.{parameter}"
            # A file's `/**` section reaches every node, with parameters that are other nodes'.
            for_others = full_name not in PARAMETERS and owners(parameter)
            if not for_others and not parameter.startswith(ROS_OWN_PARAMETERS):
                overrides[full_name] = self.get_parameter(parameter).value
                self.undeclare_parameter(parameter)
        self.settings = load_settings(overrides)
        for parameter, value in asdict(getattr(self.settings, name)).items():
            descriptor = _describe(f"{name}.{parameter}", value)
            self.declare_parameter(parameter, value, descriptor, ignore_override=True)

    def _counted_publisher(self, kind: type, topic: str, qos: Any, **options: Any) -> Any:
        """Pictures and gaze stay on this machine, unless their topic is shared."""
        if is_private(kind, topic):
            return private_node().publisher_for(self, kind, topic, qos, CountedPublisher, **options)
        return super()._counted_publisher(kind, topic, qos, **options)


def _describe(name: str, value: object) -> ParameterDescriptor:
    spec = spec_of(name)
    descriptor = ParameterDescriptor(
        description=f"{spec.description} [{spec.unit}]" if spec.unit else spec.description,
        additional_constraints=" or ".join(spec.choices),
        read_only=True,
    )
    if spec.limits:
        low, high = spec.limits
        if isinstance(value, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
