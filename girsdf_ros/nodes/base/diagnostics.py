"""A node's report on /diagnostics: what flows in and out of it, and what is wrong."""

import socket
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible

from girsdf_ros.core import topics
from girsdf_ros.core.notices import PROBLEMS, Notices
from girsdf_ros.core.records import LONGEST_PAUSE_S

OK, WARN = DiagnosticStatus.OK, DiagnosticStatus.WARN
ERROR, STALE = DiagnosticStatus.ERROR, DiagnosticStatus.STALE
WORST_FIRST = (ERROR, STALE, WARN)
"""A broken connection is the cause of the silence that follows, so ERROR ranks above STALE."""
PERIOD_S = 1.0
KEPT = 128
"""Delay and gaze are measured on at most this many of a period's newest messages."""
DELAY_PERIOD_S = 0.1
"""The delay is sampled this often, since reading the ROS clock costs more than the counting."""
NOTABLE_LOSS = 0.2
NOTABLE_DELAY_S = 0.5

Finding = tuple[bytes, str]


class Reading(NamedTuple):
    """One topic's statistics over one period."""

    topic: str
    received: int
    lost: int
    delay_s: float | None
    gaze_valid: float | None
    """The share of the messages that had fresh gaze, if their type has that field."""


class Flow:
    """Counts one topic's messages. On a `steady` topic, silence is a fault."""

    def __init__(
        self, topic: str, now: Callable[[], float], stamped: bool = True, steady: bool = False
    ) -> None:
        self.topic, self._now, self.stamped, self.steady = topic, now, stamped, steady
        self.heard_at = time.monotonic()
        self.received = self.lost = 0
        self.publisher_count = 1
        self._sequence: int | None = None
        self._delays: deque[float] = deque(maxlen=KEPT)
        self._gaze_fresh: deque[bool] = deque(maxlen=KEPT)
        self._counts_read = (0, 0)
        self._delay_sampled_at = 0.0

    def note(self, message: Any, sequence: int | None = None) -> None:
        self.heard_at = time.monotonic()
        self.received += 1
        # Each publisher numbers its own messages, and rclpy does not say whose this one is.
        if sequence and self._sequence and self.publisher_count == 1:
            self.lost += max(0, sequence - self._sequence - 1)
        self._sequence = sequence
        due = not self._delays or self.heard_at - self._delay_sampled_at >= DELAY_PERIOD_S
        if due and (header := getattr(message, "header", None)) and (stamp := header.stamp).sec:
            self._delay_sampled_at = self.heard_at
            self._delays.append(self._now() - stamp.sec - stamp.nanosec * 1e-9)
        if (fresh := getattr(message, "gaze_fresh", None)) is not None:
            self._gaze_fresh.append(fresh)

    def read(self) -> Reading:
        """The statistics since the last call."""
        (received, lost), self._counts_read = self._counts_read, (self.received, self.lost)
        # One at a time, since another thread may be adding to them.
        delays = [self._delays.popleft() for _ in range(len(self._delays))]
        gazes = [self._gaze_fresh.popleft() for _ in range(len(self._gaze_fresh))]
        return Reading(
            self.topic,
            self._counts_read[0] - received,
            self._counts_read[1] - lost,
            statistics.median(delays) if delays else None,
            sum(gazes) / len(gazes) if gazes else None,
        )


class Diagnostics:
    def __init__(self, node: Node, notices: Notices, patience_s: float) -> None:
        self.outputs: list[Flow] = []
        self.inputs: dict[object, Flow] = {}
        """The key is whatever receives the messages, usually a subscription."""
        self.measured: dict[str, object] = {}
        self._node, self._notices, self._patience_s = node, notices, patience_s
        self._reported_at = time.monotonic()
        # No event handlers, since each adds to the executor's work on every message.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        self._output = node.create_publisher(
            DiagnosticArray, topics.DIAGNOSTICS, 1, event_callbacks=events
        )

    def report(self) -> None:
        elapsed_s, self._reported_at = time.monotonic() - self._reported_at, time.monotonic()
        findings = [*self._mismatches(), *self._silences()]
        inputs = list(self.inputs.values())
        readings = {flow: flow.read() for flow in self.outputs + inputs}
        if not self._output.get_subscription_count():
            return
        # The node's rate and delay are those of its first active stamped topic, outputs first.
        streams = [reading for flow, reading in readings.items() if flow.stamped]
        main = max(streams, key=lambda r: (r.received > 1, r.delay_s is not None), default=None)
        measured = self.measured.copy()
        problems = [*self._notices.standing(), str(measured.pop(PROBLEMS, ""))]
        level = WARN if main and main.received else ERROR
        findings += [(level, problem) for problem in problems if problem]
        findings += _loss_and_delay(main, [readings[flow] for flow in inputs])

        values: dict[str, object] = {
            "rate_hz": f"{main.received / elapsed_s if main else 0:.1f}",
            "delay_ms": f"{1000 * main.delay_s:.1f}" if main and main.delay_s is not None else "",
            "dropped_frames": sum(flow.lost for flow in inputs),
            **measured,
        }
        for flow, reading in readings.items():
            if reading.gaze_valid is not None:
                values.setdefault("gaze_valid", round(reading.gaze_valid, 2))
            if flow.received or flow.steady:
                values[f"rate_hz {flow.topic}"] = f"{reading.received / elapsed_s:.1f}"
        self._publish(findings, values)

    def _publish(self, findings: list[Finding], values: dict[str, object]) -> None:
        findings.sort(key=lambda finding: WORST_FIRST.index(finding[0]))
        status = DiagnosticStatus(
            level=findings[0][0] if findings else OK,
            name=self._node.get_fully_qualified_name(),
            message=" ".join(dict.fromkeys(text for _, text in findings)) or "OK",
            hardware_id=socket.gethostname(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._output.publish(report)

    def _silences(self) -> Iterator[Finding]:
        for flow in self.inputs.values():
            flow.publisher_count = self._node.count_publishers(flow.topic)
            if not flow.steady:
                continue
            silent_s = time.monotonic() - flow.heard_at
            if flow.publisher_count or silent_s <= LONGEST_PAUSE_S:
                self._notices.well(flow.topic)
            if silent_s <= LONGEST_PAUSE_S:
                continue
            if flow.publisher_count:
                # Not logged: the node upstream logs the cause, and repeats would bury it.
                yield STALE, f"No input: {flow.topic} has a publisher, but nothing arrives."
            else:
                text = (
                    f"No input: nothing publishes {flow.topic}. Start its node, or remap the topic."
                )
                if silent_s > self._patience_s:
                    self._notices.problem(flow.topic, text)
                yield ERROR, text

    def _mismatches(self) -> Iterator[Finding]:
        # Of two subscriptions to one topic, it is enough that one hears every publisher.
        by_matches = sorted(self._node.subscriptions, key=lambda s: s.get_publisher_count())
        for topic, subscription in {s.topic_name: s for s in by_matches}.items():
            if text := self._mismatch(topic, subscription):
                # The patience lets an `Input` adapt its QoS before anything is logged.
                self._notices.problem(f"QoS {topic}", text, PERIOD_S / 2)
                yield ERROR, text
            else:
                self._notices.well(f"QoS {topic}")

    def _mismatch(self, topic: str, subscription: Any) -> str:
        if subscription.get_publisher_count() >= self._node.count_publishers(topic):
            return ""
        kind = subscription.msg_type
        wanted = "/".join([*kind.__module__.split(".")[:2], kind.__name__])
        for offer in self._node.get_publishers_info_by_topic(topic):
            if offer.topic_type != wanted:
                return f"A publisher of {topic} sends {offer.topic_type}, not {wanted}."
            verdict, reason = qos_check_compatible(offer.qos_profile, subscription.qos_profile)
            if verdict == QoSCompatibility.ERROR:
                return qos_mismatch(topic, reason.removeprefix("ERROR: ").partition(";")[0])
        return ""


def qos_mismatch(topic: str, cause: str) -> str:
    return f"A publisher of {topic} has incompatible QoS: {cause}."


def _loss_and_delay(main: Reading | None, inputs: list[Reading]) -> Iterator[Finding]:
    for topic, count, lost, *_ in inputs:
        if lost > NOTABLE_LOSS * (count + lost):
            yield WARN, f"Dropped {lost} of the last {count + lost} messages on {topic}."
    if main and main.delay_s is not None and main.delay_s > NOTABLE_DELAY_S:
        yield WARN, f"Stamps on {main.topic} are {main.delay_s:.1f} s old by this clock."
