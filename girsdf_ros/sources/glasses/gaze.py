"""The gaze stream. Every sample is forwarded, however late it is."""

import math
from typing import Any

from pupil_labs.realtime_api import DualMonocularGazeData, RTSPGazeStreamer
from pupil_labs.realtime_api.models import Sensor, Status

from girsdf_ros.core.notices import Notices
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.sink_queue import SinkQueue
from girsdf_ros.sources.glasses.stream import Session, Stream

TAKEN_OFF_S = 2.0


class GazeStream(Stream):
    name = "gaze"
    client = RTSPGazeStreamer
    absent_message = "The glasses are not plugged into the phone; check their cable."

    def __init__(self, clock: PhoneClock, notices: Notices, queue: SinkQueue) -> None:
        super().__init__(clock, notices)
        self._queue = queue
        self._off_since = math.inf
        self.samples = self.valid_samples = 0

    def sensor(self, status: Status) -> Sensor | None:
        return status.direct_gaze_sensor()

    def forward(self, item: Any, captured: float, session: Session) -> bool:
        if isinstance(item, DualMonocularGazeData):
            x, y = (item.left.x + item.right.x) / 2, (item.left.y + item.right.y) / 2
        else:
            x, y = item.x, item.y
        if not (item.worn and math.isfinite(x + y)):
            x = y = math.nan
        self.samples += 1
        self.valid_samples += not math.isnan(x)
        self._queue.gaze(captured, x, y)

        self._off_since = math.inf if item.worn else min(self._off_since, captured)
        if item.worn:
            self.notices.well("worn", "The glasses are being worn.")
        elif captured - self._off_since > TAKEN_OFF_S:
            self.notices.problem("worn", "The glasses are not being worn, so there is no gaze.")
        return True
