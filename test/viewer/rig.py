"""A real viewer process, and a node of the test's own that plays the rest of the graph."""

import re
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from girsdf import msg
from std_msgs.msg import Empty

from girsdf_ros.core import topics
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import (
    Action,
    AlignedGaze,
    FrameInfo,
    Gaze,
    HeadMotion,
    Intention,
    Scene,
    SceneObject,
    ScoredObjects,
)
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.nodes.base import messages
from test.graph import new_domain, ros_node, running, wait_until

PROCESS = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process"]
VIEWER = [*PROCESS, "viewer", "--ros-args", "-p", "port:=0"]
COLOUR = (200, 40, 120)
GAZE = (100.0, 200.0)
CUP = SceneObject(7, "cup", (400, 100, 500, 200), view=0.9, grasp=0.6)
MEANT = Intention(0, CUP.id, CUP.label, CUP.box, Action.GRASP, 0.88, 0.77, commit_progress=0.5)


def url_in(log):
    pattern = re.compile(r"^Live view: (\S+)\n", re.M)
    wait_until(lambda: pattern.search(log.read_text()))
    return pattern.search(log.read_text())[1]


class Graph:
    """Change its attributes to change what it publishes."""

    def __init__(self, node):
        self.node, self.stops = node, []
        self.reset()
        self._mapper = GazeMapper(load_settings().gaze_map)
        self._outputs = [
            node.create_publisher(kind, topic, 5)
            for kind, topic in [
                (msg.Scene, topics.SCENE),
                (msg.GazeMap, topics.GAZE_MAP),
                (msg.ScoredObjects, topics.OBJECTS),
                (msg.Intention, topics.INTENTION),
            ]
        ]
        self._arm = node.create_publisher(msg.ArmState, topics.ARM_STATE, 10)
        node.create_subscription(Empty, topics.STOP, self._take_stop, 10)
        node.create_timer(0.1, self._publish)

    def reset(self):
        self.image = np.full((120, 160, 3), COLOUR, np.uint8)
        self.objects, self.meant = (CUP,), MEANT
        self.arm, self.reason, self.obeys, self.playing = "ready", "", True, True
        self.stops.clear()

    @property
    def watched(self):
        return [output.get_subscription_count() for output in self._outputs]

    def _take_stop(self, _):
        self.stops.append(time.monotonic())
        if self.obeys:
            self.arm = "stopped"

    def _publish(self):
        if self.arm:
            self._arm.publish(msg.ArmState(state=self.arm, reason=self.reason))
        if not self.playing:
            return
        now = time.time()
        info = FrameInfo(now, 640, 480, 500.0)
        gaze = Gaze(now - np.arange(60)[::-1] / 100, np.tile(GAZE, (60, 1)))
        still = HeadMotion(np.array([now]), np.eye(3)[None])
        aligned = AlignedGaze(info, gaze, 100.0, 0.6, still)
        drawn = self._mapper.step(aligned)
        sent = [
            messages.scene_message(Scene(info, self.image, gaze, 100.0)),
            msg.GazeMap(
                header=messages.header(now),
                aligned=messages.aligned_gaze_message(aligned),
                image=messages.image_message(now, drawn.image),
                sigma_deg=drawn.sigma_deg,
            ),
            messages.scored_objects_message(ScoredObjects(info, self.objects, True, GAZE)),
            messages.intention_message(replace(self.meant, time=now)),
        ]
        for output, message in zip(self._outputs, sent, strict=True):
            output.publish(message)


@contextmanager
def viewed_graph(log, *variables):
    domain = new_domain()
    with ros_node(domain) as node, running(["env", *variables, *VIEWER], domain, log) as process:
        graph = Graph(node)
        graph.url, graph.process, graph.domain = url_in(log), process, domain
        wait_until(lambda: node.count_publishers(topics.STOP))
        wait_until(lambda: node.count_subscribers(topics.ARM_STATE))
        yield graph
