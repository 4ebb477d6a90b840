"""The gaze stream: every sample goes on, however late."""

import math
from typing import Any

from pupil_labs.realtime_api import DualMonocularGazeData, RTSPGazeStreamer
from pupil_labs.realtime_api.models import Sensor, Status

from girsdf_ros.core.notices import Notices
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.outlet import Outlet
from girsdf_ros.sources.glasses.stream import Session, Stream

TAKEN_OFF_S = 2.0


class GazeStream(Stream):
    name = "gaze"
    client = RTSPGazeStreamer
    absent = "The glasses are not plugged into the phone; check their cable."

    def __init__(self, clock: PhoneClock, notices: Notices, outlet: Outlet) -> None:
        super().__init__(clock, notices)
        self._outlet = outlet
        self._off_since = math.inf
        self.samples = self.valid_samples = 0

    def sensor(self, status: Status) -> Sensor | None:
        return status.direct_gaze_sensor()

    def use(self, item: Any, captured: float, session: Session) -> bool:
        if isinstance(item, DualMonocularGazeData):
            x, y = (item.left.x + item.right.x) / 2, (item.left.y + item.right.y) / 2
        else:
            x, y = item.x, item.y
        if not (item.worn and math.isfinite(x + y)):
            x = y = math.nan
        self.samples += 1
        self.valid_samples += not math.isnan(x)
        self._outlet.gaze(captured, x, y)

        self._off_since = math.inf if item.worn else min(self._off_since, captured)
        if item.worn:
            self.notices.well("worn", "The glasses are being worn.")
        elif captured - self._off_since > TAKEN_OFF_S:
            self.notices.problem("worn", "The glasses are not being worn, so there is no gaze.")
        return True
