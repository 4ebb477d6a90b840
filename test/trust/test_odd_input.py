"""One running graph with source `topics`, given one kind of odd input after another."""

import math
import time
from array import array

import cv2
import numpy as np
import pytest
from girsdf import msg
from sensor_msgs.msg import CompressedImage

from girsdf_ros.core.records import SceneObject, ScoredObjects
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.nodes.base import messages
from girsdf_ros.sources.bags.images import to_jpeg
from girsdf_ros.sources.recordings import open_recording
from test.graph import GIRSDF, collect, new_domain, ros_node, running, wait_until
from test.scenes import CUP, TABLE, info

pytestmark = pytest.mark.slow


FADING_S = 0.5
"""What came before may show for this long."""
TABLE_OBJECTS = [SceneObject(id_, label, box) for id_, (label, box) in TABLE.items()]


class Driver:
    def __init__(self, node):
        self._gaze = node.create_publisher(msg.Gaze, "gaze", 100)
        self._frames = {
            msg.ScoredObjects: node.create_publisher(msg.ScoredObjects, "scene/objects", 5),
            CompressedImage: node.create_publisher(
                CompressedImage, "scene/image_raw/compressed", 5
            ),
        }
        self._results = collect(node, msg.ScoredObjects, "objects", 100)
        self.intentions = collect(node, msg.Intention, "intention", 100)

    def play(self, frame, point, until, ages=(0.03, 0.02, 0.01, 0.0)):
        """Repeats a frame, with gaze of those ages, until its latest results meet a condition.
        Returns each frame's objects and intention."""
        began, first, heard = time.time(), len(self.intentions), []

        def step():
            now = time.time()
            for age in ages:
                x, y = map(float, point)
                self._gaze.publish(msg.Gaze(header=messages.header(now - age), x=x, y=y))
            frame.header = messages.header(now)
            self._frames[type(frame)].publish(frame)
            results = [r for r in self._results[-400:] if r.info.source_time > began + FADING_S]
            decided = {messages.time_of(i.header): i for i in self.intentions[first:]}
            stamped = ((result, messages.time_of(result.header)) for result in results)
            heard[:] = [(result, decided[stamp]) for result, stamp in stamped if stamp in decided]
            return heard and until(heard)

        wait_until(step)
        return heard

    def commit(self, *input_, **options):
        return self.play(*input_, lambda heard: heard[-1][1].committed, **options)[-1]

    def ignored(self, *input_):
        """Whether the input leads to no count towards a commit, and soon to no target."""
        heard = self.play(*input_, lambda heard: len(heard) > 15 and not heard[-1][1].label)
        return not any(intention.commit_progress for _, intention in heard)


def listed(objects):
    return messages.scored_objects_message(ScoredObjects(info(0.0), tuple(objects), False))


def pictured(image):
    return CompressedImage(format="jpeg", data=array("B", to_jpeg(image)))


def box_of(intention):
    return np.array(messages.intention_from(intention).box)


def test_odd_gaze_frames_and_objects_give_the_right_intention(tmp_path):
    demo, domain, log = open_recording("demo"), new_domain(), tmp_path / "log"
    command = [*GIRSDF, "bringup", "--source", "topics", "--set", "fusion.commit_s=0.3"]
    with running(command, domain, log) as graph, ros_node(domain) as node:
        driver, table = Driver(node), listed(TABLE_OBJECTS)

        duplicated, out_of_order = (0.02, 0.02, 0.0, 0.0), (0.0, 0.03, 0.01, 0.09, 0.02)
        nowhere = (math.nan, math.nan), (math.inf, -math.inf), (-900, 570), (260, 1e30)
        for ages, points in (duplicated, nowhere[:2]), (out_of_order, nowhere[2:]):
            assert driver.commit(table, CUP, ages=ages)[1].label == "cup"
            assert all(driver.ignored(table, point) for point in points)

        corners = [(40 + 100 * (n % 10), 40 + 100 * (n // 10)) for n in range(100)]
        crowd = [SceneObject(n, "cup", (x, y, x + 60, y + 60)) for n, (x, y) in enumerate(corners)]
        result, intention = driver.commit(listed(crowd), (570, 470))
        assert (len(result.objects), intention.object_id) == (100, 45)
        assert driver.ignored(listed([]), (570, 470))

        image = next(demo.frames()).picture.to_ndarray(format="bgr24")
        _, objects = next(Labels(demo).objects())
        cup = np.array(next(item.box for item in objects if item.label == "cup"))
        ids = set()
        for scale in (1, 0.5):
            frame = cv2.resize(image, None, fx=scale, fy=scale)
            centre = (cup[:2] + cup[2:]) / 2 * scale
            result, intention = driver.commit(pictured(frame), centre)
            assert (result.info.width, intention.label) == (frame.shape[1], "cup")
            assert box_of(intention) == pytest.approx(cup * scale, abs=20)
            ids.add(intention.commit_id)
        assert len(ids) == 2
        for level in (0, 255):
            assert driver.ignored(pictured(np.full_like(frame, level)), centre)
        assert graph.poll() is None
    assert all(0 <= i.p_target <= 1 and 0 <= i.p_grasp <= 1 for i in driver.intentions)
    assert not any(word in log.read_text() for word in ("Traceback", "Warning", "again"))
