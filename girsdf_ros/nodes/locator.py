"""locator: the head and the objects in the arm's base frame, and the marker that gaze is on.

Subscribes  tag_view (TagView), aligned_gaze (AlignedGaze), other_objects and objects
            (ScoredObjects)
Publishes   table (TableView), one for each `objects`, with its stamp. Its graph_id is that of the
            tag views of the same epoch, and is empty while there are none.
            markers (MarkerArray) for RViz, while it has a subscriber
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache

from girsdf import msg
from visualization_msgs.msg import MarkerArray

from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.locator.others import OtherObjects
from girsdf_ros.arm.locator.stage import Locator
from girsdf_ros.arm.locator.tags import TagSighting, sight_tags
from girsdf_ros.core import topics
from girsdf_ros.core.records import LONGEST_PAUSE_S
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.grasp_messages import table_message
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.nodes.parts.rviz import marker_array
from girsdf_ros.sources.bags.fields import camera_from

EPOCHS_KEPT = 8
RVIZ_PERIOD_S = 0.1
WARN_AFTER_S = 2.0


@dataclass
class _Epoch:
    """State is kept for each epoch, so that another graph's frames cannot disturb ours."""

    stage: Locator
    graph_id: str = ""
    searched_at: float = -float("inf")
    search: Future[TagSighting] | None = None
    others: OtherObjects = field(default_factory=OtherObjects)

    def collect(self) -> None:
        if self.search and self.search.done():
            sighting, self.search = self.search.result(), None
            self.stage.add_tags(sighting)
            self.searched_at = sighting.info.time


class LocatorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("locator")
        self._layout = load_layout(self.settings.locator.layout)
        error_deg = self.settings.locator.gaze_error_deg
        self._epoch = lru_cache(EPOCHS_KEPT)(lambda _: _Epoch(Locator(self._layout, error_deg)))
        self._worker = ThreadPoolExecutor(1, "tags")
        self._drawn_at = -float("inf")
        self._output = self.create_publisher(msg.TableView, topics.TABLE, 10)
        self._rviz = self.create_publisher(MarkerArray, topics.MARKERS, 1)
        self.listen(msg.TagView, topics.TAG_VIEW, self._take_view, depth=2)
        self.listen(msg.AlignedGaze, topics.ALIGNED_GAZE, self._take_motion, depth=10)
        self.listen(msg.ScoredObjects, topics.OTHER_OBJECTS, self._take_others, depth=10)
        self.listen(msg.ScoredObjects, topics.OBJECTS, self._locate, depth=10)

    def _take_view(self, view: msg.TagView) -> None:
        epoch = self._epoch(view.info.epoch)
        epoch.graph_id = view.graph_id
        epoch.collect()
        if epoch.search is None:
            if not 0 <= messages.time_of(view.header) - epoch.searched_at <= LONGEST_PAUSE_S:
                epoch.searched_at = messages.time_of(view.header)
            epoch.search = self._worker.submit(self._search, view)

    def _search(self, view: msg.TagView) -> TagSighting:
        info = messages.info_from(view)
        image = messages.image_from(view.image) if view.image.width else None
        camera = camera_from(view.camera, info.width, info.height)
        return sight_tags(info, camera, image, self._layout)

    def _take_motion(self, aligned: msg.AlignedGaze) -> None:
        epoch = self._epoch(aligned.info.epoch)
        epoch.collect()
        epoch.stage.add_motion(messages.aligned_gaze_from(aligned))

    def _take_others(self, others: msg.ScoredObjects) -> None:
        self._epoch(others.info.epoch).others.take(messages.scored_objects_from(others))

    def _locate(self, objects: msg.ScoredObjects) -> None:
        epoch, scored = self._epoch(objects.info.epoch), messages.scored_objects_from(objects)
        epoch.collect()
        view = epoch.stage.step(*epoch.others.join(scored))
        # Without tag views no look at the stop marker is noticed, so the arm must ignore this.
        watching = view.time - epoch.searched_at <= LONGEST_PAUSE_S
        table = table_message(view, self._layout.frame, epoch.graph_id if watching else "")
        self._output.publish(table)

        if view.problem:
            self.notices.problem("pose", f"Nothing can be located: {view.problem}.", WARN_AFTER_S)
        else:
            self.notices.well("pose", "The tags give the head's place again.")
        if abs(view.time - self._drawn_at) >= RVIZ_PERIOD_S and self._rviz.get_subscription_count():
            self._drawn_at = view.time
            self._rviz.publish(marker_array(view, self._layout))

    def destroy_node(self) -> None:
        self._worker.shutdown()
        super().destroy_node()
