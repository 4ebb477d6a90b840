"""fusion: the wearer's intention.

Subscribes  objects (ScoredObjects)
Publishes   intention (Intention), one for each input; "none" at 30 Hz while input is missing, and
            in place of any input that is too old to act on
Asks        the eye_tracker for its time, since stamps are on its machine's clock
"""

import time

from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.core.records import Intention
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import PATIENCE_S, GraphNode
from girsdf_ros.nodes.parts.source_clock import SourceClock

IDLE_PERIOD_S = 1 / 30
MOST_EARLY_S = 1.5
"""A bag that plays fast is restamped up to 1 s ahead. More than this means a clock was changed."""


class FusionNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("fusion")
        # Commit ids start from the clock, so a restarted node reuses none that was acted on.
        self._stage = Fusion(self.settings.fusion, first_commit_id=time.time_ns() // 10**8 % 2**31)
        self._source_clock = SourceClock(self)
        self._output = self.create_publisher(msg.Intention, topics.INTENTION, 10)
        self.listen(msg.ScoredObjects, topics.OBJECTS, self._fuse, depth=5)
        self._silence_timer = self.every(IDLE_PERIOD_S, self._fill_silence)

    def _fuse(self, message: msg.ScoredObjects) -> None:
        self._fill_after(self.settings.fusion.stale_s)
        scored = messages.scored_objects_from(message)
        if self._is_fresh(scored.info.time):
            self._publish(self._stage.step(scored))
        else:
            self._publish_none(scored.info.time)

    def _is_fresh(self, stamp: float) -> bool:
        age_s = self._source_clock.now() - stamp
        if self._source_clock.awaited():
            fault, patience_s = "The eye_tracker has not told its time", PATIENCE_S
        elif age_s > self.settings.fusion.max_delay_s:
            fault, patience_s = f"Frames are {age_s:.1f} s old, past max_delay_s", 0.0
        elif age_s < -MOST_EARLY_S and not self._source_clock.simulated:
            fault, patience_s = f"Stamps are {-age_s:.1f} s ahead of their own clock", 1.0
        else:
            self.notices.well("age")
            return True
        self.notices.problem("age", f"{fault}, so no target is named.", patience_s)
        return False

    def _fill_silence(self) -> None:
        if self._silence_timer.timer_period_ns != round(IDLE_PERIOD_S * 1e9):
            self._fill_after(IDLE_PERIOD_S)
        self._publish_none(self._source_clock.now())

    def _fill_after(self, seconds: float) -> None:
        self._silence_timer.timer_period_ns = round(seconds * 1e9)
        self._silence_timer.reset()

    def _publish_none(self, stamp: float) -> None:
        # A gap in the input interrupts a commit, unless it is only a bag being paused.
        if not self._source_clock.simulated:
            self._stage.interrupt()
        self._publish(Intention(stamp))

    def _publish(self, intention: Intention) -> None:
        self._output.publish(messages.intention_message(intention))
