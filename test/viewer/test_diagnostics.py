import signal
import time

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from girsdf import msg
from rclpy.qos import qos_profile_sensor_data

from girsdf_ros.core import topics
from girsdf_ros.core.records import FrameInfo, ScoredObjects
from girsdf_ros.nodes.base import messages
from test.graph import collect, new_domain, ros_node, running, wait_until
from test.viewer.rig import PROCESS

pytestmark = pytest.mark.slow


class Lab:
    """fusion and viewer in a namespace, with `objects` remapped."""

    def __init__(self, node, process):
        self.node, self.process = node, process
        self._reports = collect(node, DiagnosticArray, topics.DIAGNOSTICS)

    def next_report(self, name, condition):
        """`condition` is given its level, message and values."""
        self._reports.clear()

        def matches():
            statuses = [s for report in self._reports for s in report.status if s.name == name]
            reports = [(s.level, s.message, {v.key: v.value for v in s.values}) for s in statuses]
            return [report for report in reports if condition(*report)]

        wait_until(matches)
        return matches()[0]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    domain, log = new_domain(), tmp_path_factory.mktemp("diagnostics") / "log"
    command = [*PROCESS, "fusion", "viewer", "--ros-args", "-p", "viewer:port:=0"]
    command += ["-r", "__ns:=/lab", "-r", "objects:=things"]
    with ros_node(domain) as node, running(command, domain, log) as process:
        yield Lab(node, process)


def test_an_input_is_absent_then_silent_then_measured(lab):
    _, message, _ = lab.next_report(
        "/lab/fusion", lambda level, *_: level == DiagnosticStatus.ERROR
    )
    assert message.startswith("No input: nothing publishes /lab/things.")
    assert message.count("No input") == 1

    output = lab.node.create_publisher(msg.ScoredObjects, "/lab/things", 5)
    _, message, _ = lab.next_report(
        "/lab/fusion", lambda level, *_: level == DiagnosticStatus.STALE
    )
    assert message == "No input: /lab/things has a publisher, but nothing arrives."

    sent = []

    def publish():
        sent.append(FrameInfo(time.time() - 0.2, 640, 480, 500.0))
        output.publish(messages.scored_objects_message(ScoredObjects(sent[-1], (), False)))

    timer = lab.node.create_timer(0.05, publish)
    _, message, values = lab.next_report(
        "/lab/fusion",
        lambda level, _, values: (
            level == DiagnosticStatus.OK
            and 17 < float(values["rate_hz"]) < 23
            and values["rate_hz"] == values["rate_hz /lab/things"]
        ),
    )
    assert (message, values["gaze_valid"]) == ("OK", "0.0")
    assert 200 < float(values["delay_ms"]) < 500

    before, dropped = len(sent), int(values["dropped_frames"])
    lab.process.send_signal(signal.SIGSTOP)
    try:
        wait_until(lambda: len(sent) > before + 30)
    finally:
        lab.process.send_signal(signal.SIGCONT)
    level, _, values = lab.next_report("/lab/fusion", lambda _, text, __: "Dropped" in text)
    timer.cancel()
    assert level != DiagnosticStatus.OK
    assert 0 < int(values["dropped_frames"]) - dropped < len(sent)


def test_a_qos_mismatch_is_named_as_such_until_it_is_over(lab):
    output = lab.node.create_publisher(msg.ArmState, "/lab/arm/state", qos_profile_sensor_data)
    level, message, _ = lab.next_report("/lab/viewer", lambda _, text, __: "QoS" in text)
    assert level == DiagnosticStatus.ERROR
    assert message.startswith("A publisher of /lab/arm/state has incompatible QoS: Best effort")
    lab.node.executor.create_task(lab.node.destroy_publisher, output)
    _, _, values = lab.next_report("/lab/viewer", lambda level, *_: level == DiagnosticStatus.OK)
    assert values["viewers"] == "0"
