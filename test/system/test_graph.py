"""The six nodes, as processes, over real DDS."""

import os
import signal
import sys
import time
from itertools import groupby

import av
import numpy as np
import pytest
from girsdf import msg
from rcl_interfaces.srv import DescribeParameters
from sensor_msgs.msg import CameraInfo

from girsdf_ros.core.records import Intention, ScoredObjects
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.dds.discovery import ANNOUNCED_WITHIN_S
from girsdf_ros.sources.recordings import open_recording
from test.graph import (
    GIRSDF,
    collect,
    girsdf,
    new_domain,
    processes_of,
    read_rows,
    ros_node,
    running,
    wait_until,
)
from test.scenes import CUP, commits, info, intentions_of, write_table_recording

pytestmark = pytest.mark.slow


def node_command(name, *parameters):
    """What `ros2 run girsdf NAME` starts."""
    arguments = [part for parameter in parameters for part in ("-p", parameter)]
    return [sys.executable, f"{sys.prefix}/lib/girsdf/{name}", "--ros-args", *arguments]


def recorded_xs(source):
    return pytest.approx([float(row["x"]) for row in read_rows(source / "gaze.csv")], abs=1e-3)


def targets(intentions):
    return [label for label, _ in groupby(i.label for i in intentions if i.label)]


def test_a_looping_graph_agrees_with_the_offline_run_on_every_pass(tmp_path):
    offline = intentions_of("demo")
    assert targets(offline) == ["apple", "bottle", "bowl", "cup"]
    assert commits(offline) == ["cup"]

    domain, log = new_domain(), tmp_path / "log"
    with (
        ros_node(domain) as node,
        running([*GIRSDF, "bringup", "--source", "demo", "--loop"], domain, log),
    ):
        received = collect(node, msg.Intention, "/intention")
        frames = collect(node, msg.ScoredObjects, "/objects")
        wait_until(lambda: frames and frames[-1].info.epoch == frames[0].info.epoch + 2)
        # As in `ros2 node list`, which leaves out hidden nodes.
        names = {name for name in node.get_node_names() if not name.startswith("_")}
        published = {
            name for name, _ in node.get_publisher_names_and_types_by_node("manipulator", "/")
        }
    assert names == {*plan_graph({"eye_tracker.source": "demo"}).parameters, "test"}
    assert published <= {"/rosout", "/parameter_events", "/diagnostics", "/arm/state"}

    by_time = {i.time: i for i in map(messages.intention_from, received)}
    for epoch in (frames[0].info.epoch, frames[0].info.epoch + 1):
        own_times = {
            messages.time_of(f.header): f.info.source_time for f in frames if f.info.epoch == epoch
        }
        live = [by_time[time] for time in own_times if time in by_time]
        assert targets(live) == targets(offline)
        assert commits(live) == ["cup"]
        commit = next(i for i in live if i.committed)
        expected = next(i for i in offline if i.committed)
        assert own_times[commit.time] == pytest.approx(expected.time, abs=0.3)
        assert commit.box == pytest.approx(expected.box, abs=20)
        # Of the recording's 30 frames a second, at least 22 get their intention.
        assert len(live) >= len(offline) * 22 / 30
    assert len(commits(by_time.values())) == 2
    assert not any(message.live for message in received)
    assert log.read_text().count("Would grasp the cup") == 2


@pytest.mark.parametrize("layout", [[], ["--single-process"]])
def test_it_publishes_every_gaze_sample_in_its_namespace_and_ends_with_the_recording(
    tmp_path, layout
):
    source = write_table_recording(tmp_path / "2027 'café': #1", [(CUP, 4)])
    domain, log = new_domain(), tmp_path / "log"
    command = [*GIRSDF, "bringup", "--source", source, "--namespace", "left", *layout]
    with ros_node(domain) as node:
        gaze = collect(node, msg.Gaze, "/left/gaze", 1000)
        cameras = collect(node, CameraInfo, "/left/scene/camera_info")
        received = collect(node, msg.Intention, "/left/wish")
        with running([*command, "--remap", "intention:=wish"], domain, log) as process:
            assert process.wait(90) == 0
            assert processes_of(process.pid) == []
        wait_until(lambda: len(gaze) >= 800, 10)
    assert [sample.x for sample in gaze] == recorded_xs(source)
    steps_s = np.diff([messages.time_of(m.header) for m in gaze])
    # A replay that has stalled leaves a gap of its own, of 0.25 s or more.
    assert not ((steps_s > 0.0075) & (steps_s < 0.2)).any()
    assert np.median(steps_s) == pytest.approx(0.005, abs=1e-5)
    assert (cameras[0].width, cameras[0].height) == (1088, 1080)
    assert commits(map(messages.intention_from, received)) == ["cup"]
    assert "Traceback" not in log.read_text()
    assert "detr-r50" not in log.read_text()


LISTENER = """
import rclpy
from girsdf import msg
rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(msg.Gaze, "gaze", lambda sample: print(sample.x, flush=True), 1000)
print("listening", flush=True)
rclpy.spin(node)
"""


@pytest.mark.parametrize("when", ["start", "end"])
def test_a_subscriber_that_is_held_up_still_gets_every_gaze_sample(tmp_path, when):
    source = write_table_recording(tmp_path / "look", [(CUP, 3)])
    domain, heard = new_domain(), tmp_path / "heard"
    command = [*GIRSDF, "bringup", "--source", source, "--single-process"]
    with running([sys.executable, "-c", LISTENER], domain, heard) as listener:
        wait_until(heard.read_text)
        if when == "start":
            listener.send_signal(signal.SIGSTOP)
        with running(command, domain, tmp_path / "log") as graph:
            if when == "end":
                wait_until(lambda: heard.read_text().count("\n") > 1)
                listener.send_signal(signal.SIGSTOP)
            # Without waiting for it, the graph would by then have started, or ended.
            time.sleep(ANNOUNCED_WITHIN_S + 3 if when == "start" else 4.5)
            listener.send_signal(signal.SIGCONT)
            assert graph.wait(90) == 0
        wait_until(lambda: heard.read_text().count("\n") > 600, 10)
        assert list(map(float, heard.read_text().split()[1:])) == recorded_xs(source)


@pytest.mark.parametrize(
    ("number", "whole_group", "started"),
    [
        (signal.SIGINT, True, True),
        (signal.SIGTERM, False, True),
        (signal.SIGKILL, False, True),
        (signal.SIGINT, True, False),
    ],
    ids=["Ctrl-C", "SIGTERM", "SIGKILL", "Ctrl-C while starting"],
)
def test_a_signal_leaves_no_traceback_and_no_process(tmp_path, number, whole_group, started):
    domain, log = new_domain(), tmp_path / "log"
    with (
        ros_node(domain) as node,
        running([*GIRSDF, "bringup", "--source", "demo", "--loop"], domain, log) as process,
    ):
        frames = collect(node, msg.ScoredObjects, "objects")
        wait_until(lambda: frames if started else len(processes_of(process.pid)) > 6)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        assert process.wait(30) == (-number if number == signal.SIGKILL else 0)
        wait_until(lambda: not processes_of(process.pid), 30)
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--source", "nowhere"], "nowhere"),
        (["--source", "demo", "--detector", __file__], "not an ONNX model"),
        (["--source", "demo", "--arm", "simm"], "none, sim, external"),
        (["--source", "demo", "--remap", "__node:=x"], "--namespace"),
        (["--source", "demo", "--namespace", "my lab"], "my lab"),
    ],
)
def test_a_mistake_ends_the_whole_graph_with_one_line(arguments, cause):
    result = girsdf("bringup", *arguments, timeout=90)
    assert result.returncode != 0
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("[INFO]"))
    assert cause in line


def test_alone_fusion_says_none_without_input_and_for_input_that_is_old(tmp_path):
    domain, log = new_domain(), tmp_path / "log"
    with ros_node(domain) as node, running(node_command("fusion"), domain, log):
        received = collect(node, msg.Intention, "intention")
        wait_until(lambda: "nothing publishes /objects" in log.read_text())
        assert len(received) > 10

        publisher = node.create_publisher(msg.ScoredObjects, "objects", 10)
        old = messages.scored_objects_message(ScoredObjects(info(100.0, live=True), (), True))
        old.objects = [msg.SceneObject(id=1, label="cup", view=1.0, grasp=1.0, held=True)]
        wait_until(lambda: publisher.publish(old) or any(m.header == old.header for m in received))
    for message in received:
        assert messages.intention_from(message) == Intention(messages.time_of(message.header))


def test_a_node_describes_its_parameters_with_units_and_ranges(tmp_path):
    domain = new_domain()
    with (
        ros_node(domain) as node,
        running(node_command("gaze_map", "sigma_deg:=2"), domain, tmp_path / "log"),
    ):
        client = node.create_client(DescribeParameters, "gaze_map/describe_parameters")
        assert client.wait_for_service(60)
        reply = client.call(DescribeParameters.Request(names=["sigma_deg"]), timeout_sec=30)
    (descriptor,) = reply.descriptors
    assert descriptor.description.endswith("[deg]")
    assert descriptor.floating_point_range[0].to_value == 10


@pytest.mark.parametrize(
    ("parameter", "remedy"), [("sigma:=2.0", "sigma_deg"), ("sigma_deg:=25.0", "0.3 to 10 deg")]
)
def test_a_node_refuses_a_wrong_parameter(tmp_path, parameter, remedy):
    with running(node_command("gaze_map", parameter), new_domain(), tmp_path / "log") as process:
        assert process.wait(60) == 1
    (line,) = (tmp_path / "log").read_text().splitlines()
    assert remedy in line


def test_the_demo_tells_the_commit_and_leaves_a_video(tmp_path):
    result = girsdf("demo", cwd=tmp_path, timeout=200)
    assert result.returncode == 0
    assert result.stdout.count("commit: cup") == 1
    with av.open(str(tmp_path / "girsdf-demo.mp4")) as video:
        assert video.streams.video[0].frames == open_recording("demo").frame_count
