"""Writes a running graph's inputs and intentions to a bag, byte for byte as they arrive."""

import time

from girsdf_ros.bags import types
from girsdf_ros.bags.writer import BagWriter
from girsdf_ros.common import topics
from girsdf_ros.ros.base_node import BaseNode
from girsdf_ros.ros.inputs import Input, Inputs

SAVE_PERIOD_S = 0.5
FRAMES_KEPT = 300
"""Rides out a disk that stalls for ten seconds."""
BAG_TOPICS = {
    types.COMPRESSED_IMAGE: topics.COMPRESSED_IMAGE,
    types.IMAGE: topics.IMAGE,
    types.OBJECTS: topics.SCENE_OBJECTS,
    types.CAMERA_INFO: topics.CAMERA_INFO,
    types.GAZE: topics.GAZE,
    types.POINT: topics.GAZE,
    types.INTENTION: topics.RECORDED_INTENTION,
}


class Recorder(BaseNode):
    def __init__(self, bag: BagWriter) -> None:
        super().__init__("recorder")
        self._bag = bag
        # A bag without its index must be in time order, even if the system's clock is set back.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        write = self._write
        self._inputs = Inputs(self, write, write, write, FRAMES_KEPT, raw=True)
        self._inputs.all.append(
            Input(self, [topics.INTENTION], [types.INTENTION], write, FRAMES_KEPT, raw=True)
        )
        self.every(SAVE_PERIOD_S, bag.save)

    def losses(self) -> dict[str, int]:
        """Messages that were published while recording but never arrived, by topic."""
        return {each.topic: each.lost for each in self._inputs.all if each.lost}

    def destroy_node(self) -> None:
        for each in self._inputs.all:
            each.drain()
        super().destroy_node()

    def _write(self, data: bytes, kind: str) -> None:
        self._bag.write(BAG_TOPICS[kind], kind, self._epoch_ns + time.monotonic_ns(), data)
