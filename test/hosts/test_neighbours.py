"""Pictures and gaze stay on their machine, and a namespace has one graph on all machines."""

import json
import re
from pathlib import Path

import pytest
from sensor_msgs.msg import Image

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.options import overrides_from
from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.dds import private_network
from girsdf_ros.nodes.dds.claims import SecondGraphError
from girsdf_ros.nodes.graph import NODE_INPUTS, shared_topics
from test.graph import GIRSDF, collect, new_domain, ros_node, running, wait_until
from test.hosts.neighbours import ARM, DEMO, PRIVATE, PUBLIC, VIEW
from test.hosts.network import in_namespace

pytestmark = pytest.mark.slow


REFUSAL = f"girsdf: {SecondGraphError()}\n"


def play(scene, folder):
    in_namespace("test.hosts.neighbours", folder, scene)
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize("scene", ["no_variables", "subnet"])
def test_another_machine_has_intentions_and_the_arm_but_no_picture_or_gaze(scene, tmp_path):
    heard = play(scene, tmp_path)
    assert set(heard["here"]) >= set(PRIVATE)
    assert set(heard["there"]) == set(PUBLIC | ARM)
    assert heard["then"] == 0, "the laptop could not stop the arm"


@pytest.mark.parametrize("scene", ["own_settings", "lone_node", "confined_node", "arm_elsewhere"])
def test_they_stay_however_the_nodes_are_run(scene, tmp_path):
    assert set(play(scene, tmp_path)["there"]).isdisjoint(PRIVATE)


def test_a_node_without_a_launcher_shares_the_topics_that_it_is_given(tmp_path):
    assert set(play("shared_node", tmp_path)["there"]) & set(PRIVATE) == {"/gaze"}


def test_share_video_opens_them(tmp_path):
    assert {"/gaze", "/scene/image_raw/compressed"} <= set(play("shared", tmp_path)["there"])


def test_a_split_graph_opens_only_what_the_other_machine_reads(tmp_path):
    assert set(play("split", tmp_path)["there"]) & set(PRIVATE) == {
        "/paired_scene",
        "/aligned_gaze",
    }


def test_a_driver_on_another_machine_feeds_the_graph(tmp_path):
    assert play("remote_driver", tmp_path) == ["cup"]


def test_a_profile_that_shuts_out_loopback_is_refused_rather_than_left_without_pictures(tmp_path):
    status, said = play("no_loopback", tmp_path)
    assert (status, said.count("\n"), "127.0.0.1" in said) == (1, 1, True)


def test_a_graph_on_another_machine_is_refused_unless_the_first_has_died(tmp_path):
    result = play("second_graph", tmp_path)
    assert result["second"] == [1, REFUSAL]
    assert result["labels"] == ["cup"]
    status, said = result["latecomer"]
    assert (status, said.endswith(REFUSAL), result["successor"]) == (1, True, None)


@pytest.mark.parametrize(
    ("nodes", "options", "expected"),
    [
        ("", {"arm": "sim", "view": True}, ""),
        ("glasses,inference", {"arm": "sim", "view": True}, ""),
        ("glasses,arm", {"arm": "sim"}, "aligned_gaze gaze_map objects paired_scene"),
        ("inference", {"arm": "sim"}, "aligned_gaze objects other_objects paired_scene tag_view"),
        ("glasses,gaze_map,gaze_yolo,arm", {}, "objects"),
        ("glasses,gaze_map,gaze_yolo,fusion,arm", {"view": True}, "gaze_map objects paired_scene"),
    ],
)
def test_a_topic_is_shared_only_if_a_node_on_another_machine_reads_it(nodes, options, expected):
    shared = shared_topics(load_settings(overrides_from(options, [])), nodes, share_video=False)
    assert [topic for topic in shared if f"/{topic}" in PRIVATE] == expected.split()


def test_each_node_could_run_on_a_machine_of_its_own(tmp_path):
    """What it really subscribes to is what the other machines would share with it."""
    settings = load_settings(overrides_from({"arm": "sim", "view": True}, []))
    domain, command = new_domain(), [*GIRSDF, *DEMO, *VIEW, "--arm", "sim", "--single-process"]
    with ros_node(domain) as node, running(command, domain, tmp_path / "log"):
        overlays = collect(node, Image, "overlay")
        wait_until(lambda: overlays)
        offers = ((t, each) for t in PRIVATE for each in node.get_subscriptions_info_by_topic(t))
        read = {(each.node_name, topic) for topic, each in offers if each.node_name != "test"}
    shared = {
        (name, f"/{topic}")
        for name in NODE_INPUTS
        for topic in shared_topics(settings, ",".join(NODE_INPUTS.keys() - {name}), False)
    }
    assert read == {(name, topic) for name, topic in shared if topic in PRIVATE}


def test_every_message_with_a_picture_or_gaze_is_private():
    field = re.compile(r"^(sensor_msgs/\w*Image|\w*Gaze\w*|float\S+ gaze)\b", re.MULTILINE)
    files = (Path(__file__).parents[2] / "msg").glob("*.msg")
    holders = {file.stem for file in files if field.search(file.read_text())}
    assert {"Scene", "ScoredObjects"} <= holders <= private_network.PRIVATE_TYPES


@pytest.mark.parametrize(
    ("middleware", "variables", "refused"),
    [
        ("rmw_cyclonedds_cpp", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, True),
        ("rmw_cyclonedds_cpp", {"ROS_STATIC_PEERS": "192.0.2.2"}, True),
        ("rmw_cyclonedds_cpp", {}, False),
        ("rmw_zenoh_cpp", {}, True),
        ("rmw_zenoh_cpp", {"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, True),
        ("rmw_zenoh_cpp", {"GIRSDF_SHARED_TOPICS": "all"}, False),
    ],
)
def test_a_middleware_that_cannot_keep_them_is_refused(middleware, variables, refused, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if refused:
        with pytest.raises(UserError, match="rmw_fastrtps_cpp"):
            private_network.needs_private_network(middleware)
    else:
        assert not private_network.needs_private_network(middleware)
