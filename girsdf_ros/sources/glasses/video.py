"""The scene video stream. Late and badly damaged frames are dropped."""

from collections.abc import Callable

from pupil_labs.realtime_api import RTSPVideoFrameStreamer, VideoFrame
from pupil_labs.realtime_api.models import Status

from girsdf_ros.core.camera import Camera
from girsdf_ros.core.notices import Notices
from girsdf_ros.sources.glasses.clock import PhoneClock
from girsdf_ros.sources.glasses.sink_queue import SinkQueue
from girsdf_ros.sources.glasses.stream import PacketCount, Session, Stream
from girsdf_ros.sources.source import Frame

Intrinsics = Callable[[int, int], Camera]
"""Gives the camera for an image's width and height."""
MOST_PACKET_LOSS = 0.1
"""If a greater share of packets is lost, the decoded picture is mostly smear."""


class _Damage:
    """Tracks packet loss since the last key frame, since a loss spoils every picture after it."""

    def __init__(self, session: Session | None = None) -> None:
        self.session = session
        self._ruined = False
        self._before_key = self._before_this = PacketCount()

    def ruins(self, key_frame: bool, count: PacketCount) -> bool:
        if key_frame:
            self._ruined, self._before_key = False, self._before_this
        self._before_this = count
        self._ruined |= count.loss_since(self._before_key) > MOST_PACKET_LOSS
        return self._ruined


class VideoStream(Stream):
    name = "video"
    client = RTSPVideoFrameStreamer
    if_absent = "The scene camera is detached; attach it to the glasses, and them to the phone."
    sensor = staticmethod(Status.direct_world_sensor)

    def __init__(
        self, clock: PhoneClock, notices: Notices, queue: SinkQueue, camera: Intrinsics, live: bool
    ) -> None:
        super().__init__(clock, notices, queue)
        self._camera, self._live = camera, live
        self._damage = _Damage()

    def forward(self, item: VideoFrame, captured: float, session: Session) -> bool:
        picture = item.av_frame
        if self._damage.session is not session:
            self._damage = _Damage(session)
        ruined = self._damage.ruins(picture.key_frame, session.count)
        # A picture is decoded only when the next one starts, so its stamp may predate a clock jump.
        if ruined or session.behind or (session.clock and session.clock.jumped):
            return False
        frame = Frame(captured, self._camera(picture.width, picture.height), picture)
        self._queue.frame(frame, item.timestamp_unix_seconds, self._live)
        return True
