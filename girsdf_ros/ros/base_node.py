"""What every node has: checked parameters, and inputs that say when they are missing."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock
from rclpy.clock_type import ClockType
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_policy_name_from_kind

from girsdf_ros.common.configuration import PARAMETERS, load_settings, owners, spec_of

PATIENCE_S = 5.0


def qos_mismatch(topic: str, event: Any) -> str:
    policy = qos_policy_name_from_kind(event.last_policy_kind)
    return f"A publisher of {topic} has incompatible QoS: {policy}."


class BaseNode(Node):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.done = False
        """Set in a callback to end the process."""
        self._measured: dict[str, object] = {}
        self._heard_at: dict[str, float] = {}
        self.every(1.0, self._report_missing_inputs)

    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def measure(self, name: str, value: object) -> None:
        """Keeps a value for this node's diagnostics. Safe to call from any thread."""
        self._measured[name] = value

    def every(self, period_s: float, callback: Callable[[], None]) -> Any:
        """A timer that runs on even when simulated time is paused."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(
        self, kind: type, topic: str, callback: Callable[[Any], None], depth: int = 1
    ) -> Any:
        """Best effort, which suits a publisher of either reliability. At depth 1, newest wins."""
        resolved = self.resolve_topic_name(topic)
        self._heard_at[resolved] = time.monotonic()

        def receive(message: Any) -> None:
            self._heard_at[resolved] = time.monotonic()
            callback(message)

        def mismatch(event: Any) -> None:
            self.get_logger().warning(qos_mismatch(resolved, event))

        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        events = SubscriptionEventCallbacks(incompatible_qos=mismatch)
        return self.create_subscription(kind, topic, receive, qos, event_callbacks=events)

    def _report_missing_inputs(self) -> None:
        # Where there is a publisher, that node says what it lacks, and five echoes would bury it.
        for topic, heard_at in list(self._heard_at.items()):
            if time.monotonic() - heard_at > PATIENCE_S and not self.count_publishers(topic):
                self.get_logger().warning(
                    f"No input: nothing publishes {topic}. Start its node, or remap the topic."
                )
                del self._heard_at[topic]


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


ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")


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
