"""The gaze stream. Every sample is forwarded, however late it is."""

import math
from typing import Any

from pupil_labs.realtime_api import DualMonocularGazeData, RTSPGazeStreamer
from pupil_labs.realtime_api.models import Status

from girsdf_ros.sources.glasses.stream import Session, Stream

TAKEN_OFF_S = 2.0


class GazeStream(Stream):
    name = "gaze"
    client = RTSPGazeStreamer
    if_absent = "The glasses are not plugged into the phone; check their cable."
    sensor = staticmethod(Status.direct_gaze_sensor)
    samples = valid_samples = 0
    _off_since = math.inf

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
