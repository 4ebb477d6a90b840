"""eye_tracker: scene frames and gaze, from glasses, a recording or other people's topics.

Publishes  paired_scene (Scene): each frame at the working size, with the gaze up to it.
           gaze (Gaze), scene/camera_info, scene/image_raw and scene/image_raw/compressed, at
           full size, each only while it has a subscriber, and none with source `topics`.
           scene/objects stands in for the images of a recording without video.
           tag_view (TagView), likewise only while it has a subscriber, with any source.
Subscribes to those same topics with source `topics`.
Answers    time/question on time/answer, so that other machines can tell the age of a frame.
Ends       when a recording does, unless `loop` is set.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.core.errors import check_choice
from girsdf_ros.core.records import Gaze
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.nodes.dds.discovery import await_subscribers
from girsdf_ros.nodes.graph import NODE_INPUTS
from girsdf_ros.nodes.parts.raw_outputs import RawOutputs, TagViews
from girsdf_ros.nodes.parts.source_clock import tell_time
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.replay import Bookmark, Replay
from girsdf_ros.sources.source import Frame, Source

SETTLE_S = 0.3
"""A pause for discovery to finish at the start, and for the last frame to arrive at the end."""


class EyeTrackerNode(GraphNode):
    """Also the `Sink` of its source, which runs in a thread of its own."""

    def __init__(self) -> None:
        super().__init__("eye_tracker")
        for node in self.settings.eye_tracker.awaited.split():
            check_choice("A node in eye_tracker.awaited", node, NODE_INPUTS)
        tell_time(self)
        source = self._open_source()
        self._pairing, self._lock = Pairing(self.settings.eye_tracker), threading.Lock()
        self._scenes = self.create_publisher(msg.Scene, topics.SCENE, 1)
        self._tag_views = TagViews(self, self.settings.eye_tracker)
        self._raw = None if self.settings.eye_tracker.source == "topics" else RawOutputs(self)
        self._stop, self._worker = threading.Event(), ThreadPoolExecutor(1, "source")
        self._running = self._worker.submit(self._run, source)
        self.every(0.2, self._end_with_the_source)

    def _open_source(self) -> Source:
        settings = self.settings.eye_tracker
        if settings.source == "pupil" or settings.source.startswith("pupil://"):
            from girsdf_ros.sources.glasses.source import PupilSource

            return PupilSource(settings)
        if settings.source == "topics":
            from girsdf_ros.nodes.parts.topics_source import TopicsSource

            return TopicsSource(self, settings.live)
        restamp = not self.get_parameter("use_sim_time").value
        # The bookmark lets a restarted node resume. Without a graph id, nothing restarts it.
        bookmark = Bookmark(settings.graph_id) if settings.graph_id and not settings.loop else None
        return Replay(open_recording(settings.source), settings.loop, restamp, bookmark)

    def _run(self, source: Source) -> None:
        settings = self.settings.eye_tracker
        if settings.wait_for_graph and settings.source != "topics":
            while not self._graph_is_listening() and not self._stop.wait(0.05):
                pass
            # A subscriber that is discovered late would miss the start of a recording.
            if isinstance(source, Replay):
                await_subscribers(self, self._stop, SETTLE_S)
            else:
                self._stop.wait(SETTLE_S)
        source.run(self, self._stop)
        if self._raw:
            self._raw.flush(self._stop)
        self._stop.wait(SETTLE_S)

    def _graph_is_listening(self) -> bool:
        return all(
            any(s.node_name == node for s in self.get_subscriptions_info_by_topic(topic))
            for node in self.settings.eye_tracker.awaited.split()
            for topic in map(self.resolve_topic_name, NODE_INPUTS[node])
        )

    def _end_with_the_source(self) -> None:
        if self._running.done():
            self._running.result()
            self.done = True

    def destroy_node(self) -> None:
        self._stop.set()
        self._worker.shutdown()
        super().destroy_node()

    def gaze(self, samples: Gaze) -> None:
        with self._lock:
            self._pairing.add_gaze(samples)
        if self._raw:
            self._raw.gaze(samples)

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        with self._lock:
            scene = self._pairing.pair(frame, source_time, live)
        self._scenes.publish(messages.scene_message(scene, self.settings.eye_tracker.compress))
        self._tag_views.publish(frame, scene.info)
        if self._raw:
            self._raw.frame(frame)

    def restart(self) -> None:
        with self._lock:
            self._pairing.restart()

    def status(self, message: str, ok: bool) -> None:
        self.say(message, ok)
