"""One graph in a namespace and one wearer in a bag, on one machine."""

import os
import signal
import sys
from contextlib import ExitStack

import pytest
from girsdf import msg

from girsdf_ros.nodes.dds.claims import SecondGraphError
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.fields import gaze_point
from test.bags.rig import entries_of
from test.graph import GIRSDF, collect, new_domain, node_processes, ros_node, running, wait_until
from test.scenes import BOTTLE, CUP, write_table_recording

pytestmark = pytest.mark.slow


REFUSAL = f"girsdf: {SecondGraphError()}\n"
PROCESS = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process"]
GLASSES = ["--nodes", "eye_tracker", "--set", "eye_tracker.wait_for_graph=false"]


class Bench:
    def __init__(self, folder, stack):
        self.folder, self._stack, self._domain = folder, stack, new_domain()
        self.node = stack.enter_context(ros_node(self._domain))

    def run(self, name, *command):
        return self._stack.enter_context(
            running(command, self._domain, self.folder / f"{name}.log")
        )

    def wearer(self, name, point, *options):
        source = write_table_recording(self.folder / name, [(point, 3)])
        return self.run(name, *GIRSDF, "bringup", "--source", source, "--loop", *options)

    def record(self):
        recorder = self.run("record", *GIRSDF, "record", "--out", self.folder / "bag")
        wait_until(lambda: self.node.count_subscribers("gaze"))
        return recorder

    def publishers(self, topic):
        return {bytes(each.endpoint_gid) for each in self.node.get_publishers_info_by_topic(topic)}

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def recorded_gaze(self):
        entries = (entry for entry in entries_of(self.folder / "bag") if entry[1] == "/gaze")
        decode = types.typestore().deserialize_cdr
        return [gaze_point(decode(data, kind)) for _, _, kind, data in entries]

    def wait_for_more_in_the_bag(self):
        file = self.folder / "bag/bag.mcap"
        size = file.stat().st_size if file.exists() else 0
        wait_until(lambda: file.exists() and file.stat().st_size > size + 20_000)


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield Bench(tmp_path, stack)


def test_a_second_graph_or_node_is_refused_in_one_line_and_publishes_nothing(bench):
    intentions = collect(bench.node, msg.Intention, "intention")
    first = bench.wearer("first", CUP, "--single-process")
    wait_until(lambda: intentions and intentions[-1].label)
    second, lone = bench.wearer("second", BOTTLE), bench.run("lone", *PROCESS, "fusion")
    publishers = set()
    wait_until(
        lambda: (
            publishers.add(bench.node.count_publishers("intention"))
            or None not in (second.poll(), lone.poll())
        )
    )
    assert (second.returncode, bench.log("second")) == (1, REFUSAL)
    assert (lone.returncode, bench.log("lone")) == (1, REFUSAL)
    assert (first.poll(), publishers) == (None, {1})
    assert {each.label for each in intentions} <= {"", "cup"}


def test_of_two_graphs_started_together_one_runs_and_a_third_may_follow_its_death(bench):
    intentions = collect(bench.node, msg.Intention, "intention")
    options = ["--nodes", "fusion,manipulator"]
    graphs = {name: bench.wearer(name, CUP, *options) for name in "ab"}
    wait_until(lambda: intentions and any(graph.poll() for graph in graphs.values()))
    (refused,) = (name for name, graph in graphs.items() if graph.poll() is not None)
    assert bench.log(refused) == REFUSAL

    before = bench.publishers("intention")
    for graph in graphs.values():
        graph.kill()
    third = bench.wearer("third", CUP, *options)
    wait_until(lambda: bench.publishers("intention") - before or third.poll())
    assert third.poll() is None


def test_a_frozen_graph_still_holds_its_namespace(bench):
    first = bench.run("first", *PROCESS, "fusion")
    wait_until(lambda: bench.node.count_publishers("intention"))
    first.send_signal(signal.SIGSTOP)
    try:
        renamed = bench.run("renamed", *PROCESS, "fusion", "--ros-args", "-r", "__node:=other")
        assert bench.run("second", *PROCESS, "fusion").wait(60) == 1
        wait_until(lambda: "other" in bench.node.get_node_names())
        assert renamed.poll() is None
    finally:
        first.send_signal(signal.SIGCONT)


def test_a_bag_goes_on_through_a_restart_and_ends_when_another_graph_follows(bench):
    first = bench.wearer("first", CUP, *GLASSES)
    recorder = bench.record()
    bench.wait_for_more_in_the_bag()
    wait_until(lambda: bench.publishers("gaze"))
    before = bench.publishers("gaze")
    os.kill(node_processes(first.pid)["eye_tracker"], signal.SIGKILL)
    wait_until(lambda: bench.publishers("gaze") - before)
    bench.wait_for_more_in_the_bag()
    assert recorder.poll() is None

    first.terminate()
    bench.wearer("second", BOTTLE, *GLASSES)
    assert recorder.wait(60) == 1
    assert "A second source publishes" in bench.log("record")
    assert {abs(x - CUP[0]) < abs(x - BOTTLE[0]) for x, _ in bench.recorded_gaze()} == {True}


def test_a_bag_ends_when_a_second_driver_publishes_gaze(bench):
    def drive(node, x):
        output = node.create_publisher(msg.Gaze, "gaze", 10)
        node.create_timer(0.005, lambda: output.publish(msg.Gaze(x=x)))

    drive(bench.node, 1.0)
    recorder = bench.record()
    bench.wait_for_more_in_the_bag()
    with ros_node(bench.node.context.get_domain_id()) as other:
        drive(other, 2.0)
        assert recorder.wait(60) == 1
    assert {x for x, _ in bench.recorded_gaze()} == {1.0}
