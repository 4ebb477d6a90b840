"""fusion: the wearer's intention.

Subscribes  objects (ScoredObjects)
Publishes   intention (Intention), one for each input; "none" at 30 Hz while input is missing, and
            in place of any input that is too old to act on
"""

import time

from girsdf import msg

from girsdf_ros.common import topics
from girsdf_ros.common.records import Intention
from girsdf_ros.fusion.stage import Fusion
from girsdf_ros.ros import messages
from girsdf_ros.ros.base_node import GraphNode

IDLE_PERIOD_S = 1 / 30


class FusionNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("fusion")
        # Counting on from the clock, a restarted node repeats no id that a subscriber has acted on.
        self._stage = Fusion(self.settings.fusion, first_commit_id=time.time_ns() // 10**8 % 2**31)
        self._input_at = -float("inf")
        self._output = self.create_publisher(msg.Intention, topics.INTENTION, 10)
        self.listen(msg.ScoredObjects, topics.OBJECTS, self._fuse, depth=5)
        self.every(IDLE_PERIOD_S, self._fill_silence)

    def _fuse(self, message: msg.ScoredObjects) -> None:
        self._input_at = time.monotonic()
        scored = messages.scored_objects_from(message)
        delay_s = self.now() - scored.info.time
        if delay_s <= self.settings.fusion.max_delay_s:
            self._publish(self._stage.step(scored))
        else:
            self.get_logger().warning(
                f"Frames are {delay_s:.1f} s old, past max_delay_s, so they name no target.",
                throttle_duration_sec=5,
            )
            self._publish(Intention(scored.info.time))

    def _fill_silence(self) -> None:
        if time.monotonic() - self._input_at > self.settings.fusion.stale_s:
            self._publish(Intention(self.now()))

    def _publish(self, intention: Intention) -> None:
        self._output.publish(messages.intention_message(intention))


NODE = FusionNode
