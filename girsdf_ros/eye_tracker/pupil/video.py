"""The scene video stream: only recent and whole pictures go on."""

from collections.abc import Callable

from pupil_labs.realtime_api import RTSPVideoFrameStreamer, VideoFrame
from pupil_labs.realtime_api.models import Sensor, Status

from girsdf_ros.eye_tracker.camera import Camera
from girsdf_ros.eye_tracker.pupil.clock import PhoneClock
from girsdf_ros.eye_tracker.pupil.health import Health
from girsdf_ros.eye_tracker.pupil.outlet import Outlet
from girsdf_ros.eye_tracker.pupil.stream import Session, Stream
from girsdf_ros.eye_tracker.source import Frame

RUINOUS_LOSS = 0.1
"""With a greater share of packets lost, what the decoder patches together is mostly smear."""


class VideoStream(Stream):
    name = "video"
    client = RTSPVideoFrameStreamer
    absent = "The scene camera is detached; attach it to the glasses, and them to the phone."

    def __init__(
        self,
        clock: PhoneClock,
        health: Health,
        outlet: Outlet,
        camera: Callable[[int, int], Camera],
        live: bool,
    ) -> None:
        super().__init__(clock, health)
        self._outlet, self._camera, self._live = outlet, camera, live
        self._ruined = False

    def sensor(self, status: Status) -> Sensor | None:
        return status.direct_world_sensor()

    def use(self, item: VideoFrame, captured: float, session: Session) -> bool:
        picture = item.av_frame
        self._ruined = session.loss > RUINOUS_LOSS or (self._ruined and not picture.key_frame)
        # A picture comes out when the next begins, so its stamp may be from before a jump.
        if self._ruined or session.behind or (session.clock and session.clock.jumped):
            return False
        frame = Frame(captured, self._camera(picture.width, picture.height), picture)
        self._outlet.frame(frame, item.timestamp_unix_seconds, self._live)
        return True
