"""One node of the usual graph: `python -m ...usual_node NODE NAMESPACE OVERRIDES_JSON YOLO`.

It has our graph's nodes and topics, with full-size images, reliable QoS and rclpy's default
executor. Its queues keep only the newest, so that falling behind costs it frames and not delay.
"""

import json
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import rclpy
from girsdf import msg
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from girsdf_ros.core import topics
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.processes.interruption import SIGNALS
from girsdf_ros.core.records import Gaze
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.lab.bench.baselines import BASELINES, FullSizePairing
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.dds.fastdds import use_large_segment
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.replay import Replay
from girsdf_ros.sources.source import Frame, Source

USUAL = BASELINES["usual"]
SCENES_KEPT = 10


class EyeTracker:
    """The `Sink` of the same source as ours, so that both stamp a frame at the same point."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._settings = node, settings.eye_tracker
        self._pairing, self._lock = FullSizePairing(self._settings), threading.Lock()
        self._scenes = node.create_publisher(msg.Scene, topics.SCENE, 1)

    def run(self, stop: threading.Event) -> None:
        source: Source
        if self._settings.source.startswith("pupil://"):
            from girsdf_ros.sources.glasses.source import PupilSource

            source = PupilSource(self._settings)
        else:
            source = Replay(open_recording(self._settings.source), loop=True, restamp=True)
        while self._scenes.get_subscription_count() < 2 and not stop.wait(0.1):
            pass
        source.run(self, stop)

    def now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)

    def gaze(self, samples: Gaze) -> None:
        with self._lock:
            self._pairing.gaze.add_gaze(samples)

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        with self._lock:
            scene = self._pairing.pair(frame, source_time)
        self._scenes.publish(messages.scene_message(scene))

    def restart(self) -> None:
        with self._lock:
            self._pairing.gaze.restart()

    def status(self, message: str, ok: bool) -> None:
        self._node.get_logger().info(message)

    def measure(self, name: str, value: object) -> None:
        """It has no diagnostics."""


def _relay(
    node: Node, given: tuple[type, str], made: tuple[type, str], work: Callable[[Any], Any]
) -> None:
    output = node.create_publisher(*made, 1)
    node.create_subscription(*given, lambda message: output.publish(work(message)), 1)


def _gaze_alignment(node: Node, settings: Settings, _: str) -> None:
    stage = USUAL.alignment(settings)

    def align(scene: msg.Scene) -> msg.AlignedGaze:
        return messages.aligned_gaze_message(stage.step(messages.scene_from(scene)))

    _relay(node, (msg.Scene, topics.SCENE), (msg.AlignedGaze, topics.ALIGNED_GAZE), align)


def _gaze_map(node: Node, settings: Settings, _: str) -> None:
    def draw(aligned: msg.AlignedGaze) -> msg.GazeMap:
        drawn = USUAL.draw_map(messages.aligned_gaze_from(aligned), settings)
        image = messages.image_message(drawn.aligned.info.time, drawn.image)
        return msg.GazeMap(header=aligned.header, aligned=aligned, image=image)

    _relay(node, (msg.AlignedGaze, topics.ALIGNED_GAZE), (msg.GazeMap, topics.GAZE_MAP), draw)


def _gaze_yolo(node: Node, settings: Settings, yolo: str) -> None:
    stage = USUAL.network(settings, yolo)
    output = node.create_publisher(msg.ScoredObjects, topics.OBJECTS, 1)
    scenes: deque[msg.Scene] = deque(maxlen=SCENES_KEPT)
    maps: deque[msg.GazeMap] = deque(maxlen=1)

    def take(message: msg.Scene | msg.GazeMap) -> None:
        (scenes if isinstance(message, msg.Scene) else maps).append(message)
        for scene in scenes:
            if maps and scene.header == maps[0].header:
                scored = stage.step(messages.scene_from(scene), messages.gaze_map_from(maps.pop()))
                output.publish(messages.scored_objects_message(scored))

    node.create_subscription(msg.Scene, topics.SCENE, take, SCENES_KEPT)
    node.create_subscription(msg.GazeMap, topics.GAZE_MAP, take, 1)


def _fusion(node: Node, settings: Settings, _: str) -> None:
    stage = Fusion(settings.fusion)

    def fuse(scored: msg.ScoredObjects) -> msg.Intention:
        return messages.intention_message(stage.step(messages.scored_objects_from(scored)))

    _relay(node, (msg.ScoredObjects, topics.OBJECTS), (msg.Intention, topics.INTENTION), fuse)


def _manipulator(node: Node, settings: Settings, _: str) -> None:
    node.create_subscription(msg.Intention, topics.INTENTION, lambda _: None, 1)


SUBSCRIBERS = {
    "gaze_alignment": _gaze_alignment,
    "gaze_map": _gaze_map,
    "gaze_yolo": _gaze_yolo,
    "fusion": _fusion,
    "manipulator": _manipulator,
}
NODES = ("eye_tracker", *SUBSCRIBERS)


def main(name: str, namespace: str, overrides: str, yolo: str) -> None:
    # Only a clean shutdown frees Fast DDS's shared memory.
    stop = threading.Event()
    for number in SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    if name == "eye_tracker":
        # Without it most images are lost, which a competent lab would have put right.
        use_large_segment()
    settings = load_settings(json.loads(overrides))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, executor = Node(name, namespace=namespace), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        if name in SUBSCRIBERS:
            SUBSCRIBERS[name](node, settings, yolo)
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.2)
        else:
            # Not in this thread, where the signal's handler could wait for a lock that it holds.
            with ThreadPoolExecutor(1) as worker:
                worker.submit(EyeTracker(node, settings).run, stop).result()
    finally:
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
