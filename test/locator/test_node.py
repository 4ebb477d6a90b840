"""The locator as a process, over real DDS."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from girsdf import msg
from visualization_msgs.msg import MarkerArray

from girsdf_ros.core import topics
from girsdf_ros.core.records import AlignedGaze, Gaze, HeadMotion, ScoredObjects
from girsdf_ros.nodes.base import messages
from test.graph import collect, new_domain, ros_node, running, wait_until
from test.locator.rig import MARKERS, STOP_AT, TAGS, Shot, thing

pytestmark = pytest.mark.slow


SHOT = Shot()
INPUTS = {
    topics.TAG_VIEW: msg.TagView,
    topics.ALIGNED_GAZE: msg.AlignedGaze,
    topics.OTHER_OBJECTS: msg.ScoredObjects,
    topics.OBJECTS: msg.ScoredObjects,
}


class Graph:
    """Stands where the nodes before the locator do."""

    def __init__(self, node):
        self.inputs = {name: node.create_publisher(kind, name, 10) for name, kind in INPUTS.items()}
        self.tables = collect(node, msg.TableView, topics.TABLE)
        self.drawings = collect(node, MarkerArray, topics.MARKERS)
        self.image, self.time = SHOT.picture(TAGS + MARKERS), 1000.0
        self.gaze = SHOT.pixels(STOP_AT)[0]
        wait_until(lambda: all(p.get_subscription_count() for p in self.inputs.values()))
        wait_until(lambda: node.count_publishers(topics.TABLE))
        wait_until(lambda: self.send(epoch=0) or self.tables)

    def send(self, epoch, graph_id=None):
        self.time += 0.05
        info = SHOT.info(self.time, epoch)
        if graph_id:
            view = msg.TagView(**messages.about(info), graph_id=graph_id)
            view.camera = messages.camera_info_message(self.time, SHOT.camera)
            view.image = messages.image_message(self.time, self.image, compress=True)
            self.inputs[topics.TAG_VIEW].publish(view)
        still = HeadMotion(self.time - np.array([0.6, 0]), np.array([np.eye(3)] * 2))
        aligned = messages.aligned_gaze_message(AlignedGaze(info, Gaze(), 200.0, 0.6, still))
        self.inputs[topics.ALIGNED_GAZE].publish(aligned)
        scored = ScoredObjects(info, (), True, tuple(self.gaze))
        for name, label, y in ((topics.OTHER_OBJECTS, "bowl", -0.1), (topics.OBJECTS, "can", 0.1)):
            found = replace(scored, objects=(SHOT.seen(len(label), label, thing(label, 0.5, y)),))
            self.inputs[name].publish(messages.scored_objects_message(found))

    def ask(self, epoch, graph_id=None):
        self.send(epoch, graph_id)
        stamp = messages.header(self.time).stamp
        wait_until(lambda: self.tables[-1].header.stamp == stamp)
        return self.tables[-1]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    domain, log = new_domain(), tmp_path_factory.mktemp("locator") / "log"
    command = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process", "locator"]
    with running(command, domain, log), ros_node(domain) as node:
        yield Graph(node)


def test_each_frame_gets_one_table_with_its_stamp_and_rviz_gets_markers(graph):
    wait_until(lambda: len(graph.ask(1, "ours").objects) == 2)
    before = len(graph.tables)
    table = [graph.ask(1, "ours") for _ in range(5)][-1]
    assert len(graph.tables) == before + 5
    assert (table.graph_id, table.header.frame_id, table.marker) == (
        "ours",
        "base_link",
        table.STOP,
    )
    places = {o.label: (o.pose.position.x, o.pose.position.y) for o in table.objects}
    assert places["can"] == pytest.approx((0.5, 0.1), abs=0.01)
    assert places["bowl"] == pytest.approx((0.5, -0.1), abs=0.01)
    drawn = {"tags", "head", "objects", "labels"}
    wait_until(lambda: any(drawn <= {m.ns for m in each.markers} for each in graph.drawings))


def test_another_graphs_frames_are_not_vouched_for_and_do_not_disturb_ours(graph):
    wait_until(lambda: graph.ask(2, "ours").objects)
    stranger = graph.ask(3)
    assert stranger.graph_id == ""
    assert "tag_view" in stranger.problem
    wait_until(lambda: graph.ask(4, "theirs").graph_id == "theirs")
    assert graph.ask(2, "ours").graph_id == "ours"


def test_frames_are_not_vouched_for_once_the_stop_marker_can_no_longer_be_seen(graph):
    wait_until(lambda: graph.ask(5, "ours").objects)
    assert [graph.ask(5) for _ in range(50)][-1].graph_id == ""
