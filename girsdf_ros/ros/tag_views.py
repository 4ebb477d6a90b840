"""Publishes some frames grey and at full size, while the locator listens."""

import math

import numpy as np
from girsdf import msg
from rclpy.node import Node

from girsdf_ros.common import topics
from girsdf_ros.common.records import FrameInfo
from girsdf_ros.common.settings import EyeTrackerSettings
from girsdf_ros.eye_tracker.source import Frame
from girsdf_ros.ros import messages

PERIOD_S = 0.19


class TagViews:
    def __init__(self, node: Node, settings: EyeTrackerSettings) -> None:
        self._settings = settings
        self._output = node.create_publisher(msg.TagView, topics.TAG_VIEW, 1)
        self._sent_at = -math.inf

    def publish(self, frame: Frame, info: FrameInfo) -> None:
        if 0 <= frame.time - self._sent_at < PERIOD_S or not self._output.get_subscription_count():
            return
        self._sent_at = frame.time
        view = msg.TagView(**messages.about(info), graph_id=self._settings.graph_id)
        view.camera = messages.camera_info_message(frame.time, frame.camera)
        if frame.picture is not None:
            image = np.asarray(frame.picture.to_ndarray(format="gray"), np.uint8)
            view.image = messages.image_message(frame.time, image, self._settings.compress)
        self._output.publish(view)
