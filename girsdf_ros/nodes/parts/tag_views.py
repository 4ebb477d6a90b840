"""Publishes some frames grey and at full size, while the locator listens."""

import numpy as np
from av.video.reformatter import VideoReformatter
from girsdf import msg
from rclpy.node import Node

from girsdf_ros.arm.locator import TAG_VIEW_PERIOD_S
from girsdf_ros.core import topics
from girsdf_ros.core.config.settings import EyeTrackerSettings
from girsdf_ros.core.records import FrameInfo
from girsdf_ros.nodes.base import messages
from girsdf_ros.sources.source import Frame


class TagViews:
    def __init__(self, node: Node, settings: EyeTrackerSettings) -> None:
        self._settings = settings
        self._output = node.create_publisher(msg.TagView, topics.TAG_VIEW, 1)
        self._reformatter = VideoReformatter()
        self._sent: FrameInfo | None = None

    def publish(self, frame: Frame, info: FrameInfo) -> None:
        sent = self._sent
        too_soon = sent and info.follows(sent) and info.time - sent.time < TAG_VIEW_PERIOD_S
        if too_soon or not self._output.get_subscription_count():
            return
        self._sent = info
        view = msg.TagView(**messages.about(info), graph_id=self._settings.graph_id)
        view.camera = messages.camera_info_message(frame.time, frame.camera)
        if frame.picture is not None:
            grey = self._reformatter.reformat(frame.picture, format="gray").to_ndarray()
            image = np.asarray(grey, np.uint8)
            view.image = messages.image_message(frame.time, image, self._settings.compress)
        self._output.publish(view)
