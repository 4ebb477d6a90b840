"""Small bags, a player for them, and an eye_tracker that listens to it."""

import heapq
import sys
import threading
import time
from array import array
from contextlib import contextmanager

import numpy as np
from av import VideoFrame
from geometry_msgs.msg import Point, PointStamped
from girsdf import msg
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.records import Gaze, SceneObject
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.nodes.base.messages import header, image_message
from girsdf_ros.nodes.parts.inputs import CLASSES
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.images import to_jpeg
from girsdf_ros.sources.source import Frame
from test.graph import collect, new_domain, ros_node, running, wait_until

CAMERA = Camera(320, 240, 250.0, 251.0, 161.0, 119.0, (0.1, -0.2, 0, 0, 0.05, 0, 0, 0))
COLOUR = (200, 120, 40)
PICTURE = np.full((CAMERA.height, CAMERA.width, 3), COLOUR, np.uint8)
CUP = SceneObject(7, "cup", (130.0, 90.0, 190.0, 150.0))
START = 1e9
PROCESS = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process"]
EYE_TRACKER = [*PROCESS, "eye_tracker", "--ros-args"]


def small_bag(path, seconds, video=True):
    """A steady look at a cup, as `girsdf convert` writes it."""
    frames = (
        Frame(n / 30, CAMERA, VideoFrame.from_ndarray(PICTURE, "bgr24"))
        if video
        else Frame(n / 30, CAMERA, None, (CUP,))
        for n in range(round(seconds * 30))
    )
    times = np.arange(round(seconds * 100)) / 100
    write_bag(frames, [Gaze(times, np.tile([160.0, 120.0], (len(times), 1)))], path)
    return path


def entries_of(bag):
    """(seconds, topic, type, serialized message) for each message, read without our reader."""
    with Reader(bag) as reader:
        for connection, stamp, data in reader.messages():
            yield stamp / 1e9, connection.topic, connection.msgtype, bytes(data)


def stream(topic, make, seconds, rate_hz, start=START, late_s=0.0):
    """Entries of the messages that `make` makes of their stamps."""
    for n in range(round(seconds * rate_hz)):
        message = make(start + n / rate_hz)
        kind = next(name for name, cls in CLASSES.items() if isinstance(message, cls))
        yield start + n / rate_hz + late_s, topic, kind, serialize_message(message)


def merged(*streams):
    return list(heapq.merge(*streams, key=lambda entry: entry[0]))


def raw(stamp):
    message = image_message(stamp, PICTURE[..., ::-1])
    message.encoding = "rgb8"
    return message


def jpeg(stamp):
    return CompressedImage(header=header(stamp), format="jpeg", data=array("B", to_jpeg(PICTURE)))


def point(stamp):
    return PointStamped(header=header(stamp), point=Point(x=160.0, y=120.0))


def foreign_bag(path, entries, storage=StoragePlugin.MCAP, compression=None):
    writer = Writer(path, version=9, storage_plugin=storage)
    if compression:
        writer.set_compression(*compression)
    with writer:
        connections = {}
        for seconds, topic, kind, data in entries:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types.typestore())
            writer.write(connections[topic], round(seconds * 1e9), data)
    return path


class Player:
    """Publishes serialized messages at their times, as `ros2 bag play` does."""

    def __init__(self, node, entries, reliable=True, clock=False, depth=100):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=depth, reliability=policy)
        kinds = {topic: kind for _, topic, kind, _ in entries if kind in CLASSES}
        self.publishers = {t: node.create_publisher(CLASSES[k], t, qos) for t, k in kinds.items()}
        self._clock = node.create_publisher(Clock, "/clock", 10) if clock else None
        self._entries = entries

    def wait_for_listeners(self):
        wait_until(lambda: all(p.get_subscription_count() for p in self.publishers.values()))
        time.sleep(0.5)  # The listener's side of discovery cannot be seen from here.
        return self

    def play(self, entries=None, rate=1.0, stop=None):
        origin, ticked = None, -np.inf
        for seconds, topic, _, data in self._entries if entries is None else entries:
            origin = origin or time.monotonic() - seconds / rate
            time.sleep(max(0.0, origin + seconds / rate - time.monotonic()))
            if stop and stop.is_set():
                return
            if self._clock and seconds - ticked >= 0.025:
                ticked = seconds
                self._clock.publish(Clock(clock=Time(nanoseconds=round(seconds * 1e9)).to_msg()))
            if topic in self.publishers:
                self.publishers[topic].publish(data)

    @contextmanager
    def looping(self):
        stop = threading.Event()

        def loop():
            while not stop.is_set():
                self.play(stop=stop)

        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@contextmanager
def eye_tracker(log, *arguments, namespace=""):
    """Yields a node of the test's, and the scenes that an eye_tracker on topics publishes."""
    domain = new_domain()
    command = [*EYE_TRACKER, "-p", "source:=topics", "-r", f"__ns:=/{namespace}", *arguments]
    with running(command, domain, log) as process, ros_node(domain) as node:
        topic = f"{namespace}/paired_scene"
        scenes = collect(node, msg.Scene, topic, 300)
        wait_until(lambda: node.count_publishers(topic))
        yield node, scenes
        assert process.poll() is None
    assert "Traceback" not in log.read_text()
