"""Writes a running graph's inputs and intentions to a bag, byte for byte as they arrive."""

import time

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.clients.wearer_watch import WearerWatch
from girsdf_ros.nodes.parts.inputs import Input, Inputs
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.writer import BagWriter

SAVE_PERIOD_S = 0.5
CHECK_PERIOD_S = 0.05
FRAMES_KEPT = 300
"""Enough to lose nothing if the disk stalls for ten seconds."""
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
        self._watch = WearerWatch(self)
        self._held: list[tuple[str, int, bytes]] = []
        """Messages wait here until they are known to come from a single wearer."""
        write = self._hold
        self._inputs = Inputs(self, write, write, write, FRAMES_KEPT, raw=True)
        self._inputs.all.append(
            Input(self, [topics.INTENTION], [types.INTENTION], write, FRAMES_KEPT, raw=True)
        )
        self.every(CHECK_PERIOD_S, self._check)
        self.every(SAVE_PERIOD_S, bag.save)

    def losses(self) -> dict[str, int]:
        """Messages that were published while recording but never arrived, by topic."""
        return {each.topic: each.lost for each in self._inputs.all if each.lost}

    def destroy_node(self) -> None:
        for each in self._inputs.all:
            each.drain()
        self._write_held()
        super().destroy_node()

    def _hold(self, data: bytes, kind: str) -> None:
        self._held.append((kind, self._epoch_ns + time.monotonic_ns(), data))

    def _check(self) -> None:
        self._write_held()
        if topic := self._watch.mixed:
            raise UserError(
                f"A second source publishes {topic}, which may be another wearer's, so recording "
                "has ended with none of it stored. Give each wearer a --namespace and a bag."
            )

    def _write_held(self) -> None:
        if self._watch.one_wearer(each.topic for each in self._inputs.wearers):
            held, self._held = self._held, []
            for kind, time_ns, data in held:
                self._bag.write(BAG_TOPICS[kind], kind, time_ns, data)
