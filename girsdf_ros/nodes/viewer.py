"""viewer: the live view in a browser, and the same picture on a topic.

Subscribes  arm/state (ArmState); and only while somebody watches, paired_scene, gaze_map, objects,
            intention and /diagnostics
Publishes   arm/stop (Empty), from a press of the button, or a restart of this node, until the arm
            confirms it
            overlay (Image), while it has a subscriber
"""

import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from girsdf import msg
from sensor_msgs.msg import Image
from std_msgs.msg import Empty

from girsdf_ros.core import topics
from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import GraphNode
from girsdf_ros.nodes.graph import NODE_INPUTS
from girsdf_ros.nodes.parts.source_clock import SourceClock
from girsdf_ros.view.access import Access
from girsdf_ros.view.board import Board, Snapshot
from girsdf_ros.view.server import Server

DEMAND_PERIOD_S = 0.25
OVERLAY_SIDE_PX = 640
DEPTH = 3
"""More than 1, or each topic might skip different frames and no frame would have all results."""


class ViewerNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        access = Access(self.settings.viewer.address, self.settings.viewer.port)
        self._board = Board(self.get_namespace(), list(NODE_INPUTS))
        self._stops = self.create_publisher(Empty, topics.STOP, 10)
        self.create_subscription(msg.ArmState, topics.ARM_STATE, self._take_arm, 10)
        self._overlay = self.create_publisher(Image, topics.OVERLAY, 1)
        self._painter = ThreadPoolExecutor(1, "overlay")
        self._painting: tuple[float, Future[None]] | None = None
        self._subscribed: list[Any] = []
        self._server = Server(access, self._board, self._stop)
        if os.environ.get(RESTARTED):
            # The operator may have pressed the stop button while this node was down.
            self._server.stop_arm()
            self.get_logger().warning("Sending a stop: the stop button has been out of action.")
        self.every(DEMAND_PERIOD_S, self._subscribe_on_demand)
        # Not by the logger, which would publish the token on /rosout and keep it in a file.
        sys.stderr.write(f"Live view: {access.url}\n")

    def destroy_node(self) -> None:
        self._server.close()
        self._painter.shutdown()
        super().destroy_node()

    @cached_property
    def _source_clock(self) -> SourceClock:
        """Made only once somebody watches, since it polls the eye_tracker from then on."""
        return SourceClock(self)

    def _stop(self) -> None:
        self._stops.publish(Empty())

    def _take_arm(self, message: msg.ArmState) -> None:
        # Another graph's "no arm" must not be taken to mean that this arm is at rest.
        if message.state == "no arm" and self.count_publishers(topics.ARM_STATE) > 1:
            return
        names = message.get_fields_and_field_types()
        self._board.take_arm({name: getattr(message, name) for name in names})

    def _subscribe_on_demand(self) -> None:
        self.measure("viewers", self._server.viewers)
        wanted = self._server.viewers or self._overlay.get_subscription_count()
        if wanted and not self._subscribed:
            self._subscribed = [
                self.listen(msg.Scene, topics.SCENE, self._take_scene, DEPTH),
                self.listen(msg.GazeMap, topics.GAZE_MAP, self._take_map, DEPTH),
                self.listen(msg.ScoredObjects, topics.OBJECTS, self._take_objects, DEPTH),
                self.listen(msg.Intention, topics.INTENTION, self._take_intention, 30),
                self.create_subscription(
                    DiagnosticArray, topics.DIAGNOSTICS, self._take_reports, 30
                ),
            ]
        elif self._subscribed and not wanted:
            while self._subscribed:
                self.destroy_subscription(self._subscribed.pop())
            self._board.clear()

    def _take_scene(self, message: msg.Scene) -> None:
        stamp = messages.time_of(message.header)
        self._board.take_scene(stamp, partial(messages.scene_from, message))
        self._publish_overlay()

    def _take_map(self, message: msg.GazeMap) -> None:
        stamp = messages.time_of(message.header)
        self._board.take_map(stamp, lambda: messages.gaze_map_from(message).image)

    def _take_objects(self, message: msg.ScoredObjects) -> None:
        self._board.take_objects(messages.scored_objects_from(message))

    def _take_intention(self, message: msg.Intention) -> None:
        intention, clock = messages.intention_from(message), self._source_clock
        self._board.take_intention(
            intention, 0 if clock.awaited() else clock.now() - intention.time
        )
        self._publish_overlay()

    def _take_reports(self, message: DiagnosticArray) -> None:
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if name in NODE_INPUTS and namespace == self.get_namespace().rstrip("/"):
                values = {value.key: value.value for value in status.values}
                fields = {"level": ord(status.level), "message": status.message, "values": values}
                self._board.take_node(name, fields)

    def _publish_overlay(self) -> None:
        """Draws on another thread and skips frames, so as not to delay nodes in this process."""
        if not self._overlay.get_subscription_count() or not (snapshot := self._board.snapshot()):
            return
        if self._painting:
            stamp, painting = self._painting
            if stamp == snapshot.time or not painting.done():
                return
            if error := painting.exception():
                self.notices.problem("overlay", f"Cannot draw the overlay: {error}")
        self._painting = snapshot.time, self._painter.submit(self._paint, snapshot)

    def _paint(self, snapshot: Snapshot) -> None:
        self._overlay.publish(messages.image_message(snapshot.time, snapshot.draw(OVERLAY_SIDE_PX)))
