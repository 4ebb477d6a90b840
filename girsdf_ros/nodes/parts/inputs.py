"""Subscriptions to frames, gaze and camera info that adapt to the publisher's type and QoS."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from geometry_msgs.msg import PointStamped
from girsdf import msg
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_policy_name_from_kind
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from girsdf_ros.core import topics
from girsdf_ros.nodes.base.diagnostics import Flow, qos_mismatch
from girsdf_ros.nodes.base.node import PATIENCE_S, BaseNode
from girsdf_ros.nodes.dds.rclpy_internals import take_message
from girsdf_ros.sources.bags import types

CLASSES = {
    types.COMPRESSED_IMAGE: CompressedImage,
    types.IMAGE: Image,
    types.CAMERA_INFO: CameraInfo,
    types.GAZE: msg.Gaze,
    types.POINT: PointStamped,
    types.OBJECTS: msg.ScoredObjects,
    types.INTENTION: msg.Intention,
}
MOST_RAW_IMAGES = 60
"""The longest queue of raw images, which are about 5 MB each."""
DISCOVERY_PERIOD_S = 0.1
LOSS_REPORT_PERIOD_S = 10.0

Take = Callable[[Any, str], None]
"""A callback for a message (its bytes, with `raw`) and the name of its type."""


class Input(Flow):
    """Subscribes to the first of `names` that is published as one of `kinds`.

    DDS allows a process one type for each name, so the publisher has to be seen first. Where it
    is reliable, so is the subscription: best effort loses large images from most drivers.
    """

    def __init__(
        self,
        node: BaseNode,
        names: Sequence[str],
        kinds: Sequence[str],
        take: Take,
        depth: int,
        raw: bool,
    ) -> None:
        self._node, self._kinds, self._take, self._depth, self._raw = node, kinds, take, depth, raw
        self._names = list(dict.fromkeys(map(node.resolve_topic_name, names)))
        self._subscription: Any = None
        self._choice: tuple[str, str, bool, bool] | None = None
        self._publishers: list[Any] = []
        self._kind = kinds[0]
        # It is not `steady`, since only `Inputs` knows which silences are faults.
        super().__init__(self._names[-1], node.now)
        node.diagnostics.inputs[self] = self

    def find_publishers(self) -> None:
        for name in self._names:
            offers = self._node.get_publishers_info_by_topic(name)
            for kind in self._kinds:
                if publishers := [offer for offer in offers if offer.topic_type == kind]:
                    self._subscribe(name, kind, publishers)
                    return

    def _subscribe(self, name: str, kind: str, publishers: list[Any]) -> None:
        if (ids := [publisher.endpoint_gid for publisher in publishers]) != self._publishers:
            self._publishers, self.publisher_count, self._sequence = ids, len(ids), None
        offered = [publisher.qos_profile for publisher in publishers]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offered)
        # Some drivers publish camera info once, for whoever comes later. Old gaze is no use.
        latched = kind == types.CAMERA_INFO and all(
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offered
        )
        if (name, kind, reliable, latched) == self._choice:
            return
        self.drain()
        self._choice = (name, kind, reliable, latched)
        self.topic, self._kind, self._sequence = name, kind, None
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        qos = QoSProfile(
            depth=min(self._depth, MOST_RAW_IMAGES) if kind == types.IMAGE else self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )

        def receive(message: Any, metadata: dict[str, Any]) -> None:
            self._receive(message, metadata)
            self.drain()

        def mismatch(event: Any) -> None:
            policy = qos_policy_name_from_kind(event.last_policy_kind)
            self._node.say(f"{qos_mismatch(name, policy)} Adapting to it.", False)

        events = SubscriptionEventCallbacks(incompatible_qos=mismatch, use_default_callbacks=False)
        callback: Any = receive  # rclpy's types know only the form without `metadata`.
        self._subscription = self._node.create_subscription(
            CLASSES[kind], name, callback, qos, event_callbacks=events, raw=self._raw
        )

    def drain(self) -> None:
        """Empties the queue. rclpy takes one message of each topic in turn, so after a stall
        gaze would fall behind the frames."""
        for _ in range(self._depth if self._subscription else 0):
            if not (taken := take_message(self._subscription)):
                return
            self._receive(*taken)

    def _receive(self, message: Any, metadata: dict[str, Any]) -> None:
        self.note(message, metadata["publication_sequence_number"])
        self._take(message, self._kind)

    def why_silent(self) -> str:
        offers = [(n, o) for n in self._names for o in self._node.get_publishers_info_by_topic(n)]
        if any(offer.topic_type in self._kinds for _, offer in offers):
            return f"{self.topic} has a publisher, but nothing arrives. Is it paused?"
        if offers:
            name, offer = offers[0]
            return f"{name} is {offer.topic_type}. Publish {' or '.join(self._kinds)}."
        return (
            f"nothing publishes {' or '.join(self._names)}. Start its driver, or use --remap. "
            "A graph on another machine needs --share-video."
        )


class Inputs:
    """All the inputs from a pair of glasses. Reports missing topics and lost messages."""

    def __init__(
        self, node: BaseNode, frame: Take, gaze: Take, info: Take, frames_kept: int, raw: bool
    ) -> None:
        self._node = node
        # By image_transport's convention, the compressed topic goes wherever the raw one is mapped.
        beside = f"{node.resolve_topic_name(topics.IMAGE)}/compressed"
        names = (topics.COMPRESSED_IMAGE, beside, topics.IMAGE)
        kinds = (types.COMPRESSED_IMAGE, types.IMAGE)
        self._images = Input(node, names, kinds, frame, frames_kept, raw)
        self._objects = Input(
            node, [topics.SCENE_OBJECTS], [types.OBJECTS], frame, frames_kept, raw
        )
        self.gaze = Input(node, [topics.GAZE], (types.GAZE, types.POINT), gaze, 2000, raw)
        info_input = Input(node, [topics.CAMERA_INFO], [types.CAMERA_INFO], info, frames_kept, raw)
        self.all = [self.gaze, info_input, self._images, self._objects]
        self.wearers = [self.gaze, self._images, self._objects]
        """The inputs that hold a wearer's data, which camera info does not."""
        self._loss_reports: dict[Input, tuple[int, float]] = {}
        node.every(DISCOVERY_PERIOD_S, self._find_publishers)
        node.every(1.0, self._report)

    @property
    def frames(self) -> Input:
        objects, images = self._objects, self._images
        return objects if objects.received and objects.heard_at > images.heard_at else images

    def _find_publishers(self) -> None:
        for each in self.all:
            each.find_publishers()

    def _report(self) -> None:
        now = time.monotonic()
        for role, each in (("frames", self.frames), ("gaze samples", self.gaze)):
            if now - each.heard_at > PATIENCE_S:
                self._node.notices.problem(role, f"No {role}: {each.why_silent()}")
            else:
                self._node.notices.well(role)
            lost, reported_at = self._loss_reports.get(each, (0, -LOSS_REPORT_PERIOD_S))
            if each.lost > lost and now - reported_at >= LOSS_REPORT_PERIOD_S:
                self._loss_reports[each] = (each.lost, now)
                self._node.get_logger().warning(
                    f"Lost {each.lost} of {each.lost + each.received} {role} on {each.topic} so "
                    "far. Publish reliably, compress the images, or lighten the machine's load."
                )
