"""Source `topics`: frames and gaze that a bag player or another driver publishes."""

import math
import threading
import time
from typing import Any

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import FRESH_GAZE_S
from girsdf_ros.nodes.base.node import PATIENCE_S, BaseNode
from girsdf_ros.nodes.parts.inputs import Input, Inputs
from girsdf_ros.sources.bags.fields import gaze_point, stamp_ns
from girsdf_ros.sources.bags.images import BadFrameError
from girsdf_ros.sources.message_frames import frame_from
from girsdf_ros.sources.recordings.gaze_series import FARTHEST_PX, LARGEST_FRACTION
from girsdf_ros.sources.source import Sink
from girsdf_ros.sources.synchroniser import LONGEST_LEAD_S, Due, Synchroniser

POLL_S = 0.02
LASTING_S = 1.0
"""How long a fault must last to be reported: stamps disagree briefly when a stream starts."""
MOST_AHEAD_S = 0.1
"""How far in the future a live stamp may be."""
SLIPS_THAT_MEAN_ANOTHER_RATE = 3


class TopicsSource:
    """The node's callbacks only queue messages; `run` decodes the frames that are used."""

    def __init__(self, node: BaseNode, live: bool) -> None:
        self._node, self._live = node, live
        self._simulated = node.get_parameter("use_sim_time").value
        if live and self._simulated:
            # On a bag's own clock, its stamps would pass for fresh ones.
            raise UserError("A live wearer is not on simulated time; drop live or use_sim_time.")
        # A live wearer's stale stamps must stay stale, so that nothing acts on them.
        self._streams: Synchroniser[Any] = Synchroniser(restamp=not (live or self._simulated))
        self._lock, self._due = threading.Lock(), threading.Event()
        self._camera_info: Any = None
        self._notices = node.notices
        self._inputs = Inputs(node, self._frame, self._gaze, self._info, frames_kept=5, raw=False)

    def run(self, sink: Sink, stop: threading.Event) -> None:
        while not stop.is_set():
            self._due.wait(POLL_S)
            self._due.clear()
            with self._lock:
                due = self._streams.take(time.monotonic())
            if due:
                self._deliver(due, sink)
                self._check_clocks(due)

    def _info(self, message: Any, _: str) -> None:
        self._camera_info = message

    def _gaze(self, message: Any, _: str) -> None:
        if not (stamp := self._stamp(message, self._inputs.gaze)):
            return
        x, y = gaze_point(message)
        if not (abs(x) <= FARTHEST_PX and abs(y) <= FARTHEST_PX):
            x = y = math.nan
        elif max(abs(x), abs(y)) > LARGEST_FRACTION:
            self._notices.well("unit")
        elif x or y:
            text = f"{self._inputs.gaze.topic} is in fractions or metres. Publish scene pixels."
            self._notices.problem("unit", text, LASTING_S)
        with self._lock:
            self._streams.add_gaze(stamp, x, y)
            if self._streams.has_due(time.monotonic()):
                self._due.set()

    def _frame(self, message: Any, _: str) -> None:
        if not (stamp := self._stamp(message, self._inputs.frames)):
            return
        with self._lock:
            taken = self._streams.add_frame(message, stamp, time.monotonic(), self._node.now())
        if taken:
            self._notices.well("frozen")
            self._due.set()
        else:
            text = f"The stamps on {self._inputs.frames.topic} stand still. Stamp each frame anew."
            self._notices.problem("frozen", text, LASTING_S)

    def _stamp(self, message: Any, source: Input) -> float | None:
        """None, with a warning, if it cannot be a capture time."""
        stamp = stamp_ns(message) / 1e9
        if stamp <= 0:
            text = f"Stamps on {source.topic} are zero, so it is not used. Stamp the capture time."
            self._notices.problem(f"zero {source.topic}", text)
        elif self._live and (ahead_s := stamp - self._node.now()) > MOST_AHEAD_S:
            self._notices.problem(
                f"ahead {source.topic}",
                f"Stamps on {source.topic} are {ahead_s:.3f} s ahead of the ROS clock, so it is "
                "not used. Synchronise the clocks.",
            )
        else:
            return stamp
        return None

    def _deliver(self, due: Due[Any], sink: Sink) -> None:
        if due.restart:
            sink.restart()
        sink.gaze(due.gaze)
        try:
            frame = frame_from(due.message, due.time, self._camera_info)
        except BadFrameError as error:
            self._notices.problem(
                "frame", f"Left out a frame on {self._inputs.frames.topic}: {error}."
            )
        else:
            sink.frame(frame, due.stamp, self._live)

    def _check_clocks(self, due: Due[Any]) -> None:
        gaze, frames = self._inputs.gaze, self._inputs.frames
        flowing = math.isfinite(due.skew_s) and time.monotonic() - gaze.heard_at < LASTING_S / 2
        if flowing and not -FRESH_GAZE_S <= due.skew_s <= LONGEST_LEAD_S:
            side = "ahead of" if due.skew_s > 0 else "behind"
            self._notices.problem(
                "skew",
                f"Stamps on {gaze.topic} are {abs(due.skew_s):.3f} s {side} those on "
                f"{frames.topic}, so frames have no gaze. Stamp both on one clock.",
                LASTING_S,
            )
        else:
            self._notices.well("skew")
        if self._simulated and not self._node.now():
            text = "use_sim_time is set, but nothing publishes /clock. Play the bag with --clock."
            self._notices.problem("clock", text, PATIENCE_S)
        if self._streams.slips >= SLIPS_THAT_MEAN_ANOTHER_RATE:
            self._notices.problem(
                "rate",
                f"{frames.topic} keeps pausing or is not at its recorded rate, and each slip "
                "restarts the graph. Play the bag with --clock, and set use_sim_time.",
            )
