"""Publishes the source's frames and gaze at full size, each only while it has a subscriber."""

from array import array
from threading import Event

import numpy as np
from av.video.reformatter import VideoReformatter
from girsdf import msg
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from girsdf_ros.arm.locator import TAG_VIEW_PERIOD_S
from girsdf_ros.core import topics
from girsdf_ros.core.config.settings import EyeTrackerSettings
from girsdf_ros.core.records import FrameInfo, Gaze, ScoredObjects
from girsdf_ros.nodes.base import messages
from girsdf_ros.sources.bags.images import JPEG_FORMAT, to_jpeg
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.sources.source import Frame

FLUSH_S = 8.0
"""Fast DDS takes up to 3 s to ask a subscriber what it has missed; this allows for two turns."""


class RawOutputs:
    def __init__(self, node: Node) -> None:
        self._gaze = node.create_publisher(msg.Gaze, topics.GAZE, 1000)
        self._camera = node.create_publisher(CameraInfo, topics.CAMERA_INFO, 10)
        self._image = node.create_publisher(Image, topics.IMAGE, 2)
        self._jpeg = node.create_publisher(CompressedImage, topics.COMPRESSED_IMAGE, 30)
        self._objects = node.create_publisher(msg.ScoredObjects, topics.SCENE_OBJECTS, 30)
        self._to_bgr = Scaler()

    def gaze(self, samples: Gaze) -> None:
        if self._gaze.get_subscription_count():
            for time, (x, y) in zip(samples.time.tolist(), samples.xy.tolist(), strict=True):
                self._gaze.publish(msg.Gaze(header=messages.header(time), x=x, y=y))

    def flush(self, stop: Event) -> None:
        """Gaze that a busy subscriber has yet to receive would be lost when this process ends."""
        for _ in range(round(FLUSH_S / 0.05)):
            # wait_for_all_acked holds the GIL while it waits, so it is polled.
            if self._gaze.wait_for_all_acked(Duration(seconds=0)) or stop.wait(0.05):
                return

    def frame(self, frame: Frame) -> None:
        if self._camera.get_subscription_count():
            self._camera.publish(messages.camera_info_message(frame.time, frame.camera))
        if frame.picture is None and self._objects.get_subscription_count():
            info = FrameInfo(frame.time, frame.camera.width, frame.camera.height, frame.camera.fx)
            objects = ScoredObjects(info, frame.objects, gaze_fresh=False)
            self._objects.publish(messages.scored_objects_message(objects))
        raw, jpeg = self._image.get_subscription_count(), self._jpeg.get_subscription_count()
        if frame.picture is None or not (raw or jpeg):
            return
        image = self._to_bgr(frame.picture)
        if raw:
            self._image.publish(messages.image_message(frame.time, image))
        if jpeg:
            data = array("B", to_jpeg(image).tobytes())
            header = messages.header(frame.time)
            self._jpeg.publish(CompressedImage(header=header, format=JPEG_FORMAT, data=data))


class TagViews:
    """Some of the frames, in grey, for the locator."""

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
