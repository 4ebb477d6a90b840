"""A bag writer that tells the current time on the clock that `girsdf run` will read it with."""

from itertools import pairwise
from pathlib import Path

from girsdf_ros.sources.bags.fields import stamp_ns
from girsdf_ros.sources.bags.images import BadFrameError
from girsdf_ros.sources.bags.types import FRAMES, GAZES, typestore
from girsdf_ros.sources.bags.writer import BagWriter
from girsdf_ros.sources.message_frames import frame_from

LONGEST_GAP_S = 0.5


class ClockedBag(BagWriter):
    """Times come from the messages' stamps, so no other clock need agree with the glasses'."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.folder = path
        self._first_ns = 0
        self._frames_ns: list[int] = []
        self._gaze_ns: list[int] = []
        self._saved_ns = 0

    def write(self, topic: str, kind: str, time_ns: int, data: bytes | memoryview) -> None:
        super().write(topic, kind, time_ns, data)
        if kind not in (*FRAMES, *GAZES):
            return
        message = typestore().deserialize_cdr(data, kind)
        if (stamp := stamp_ns(message)) <= 0:
            return
        if kind in FRAMES and not self._first_ns:
            # As in the reader, time starts at the first frame that decodes.
            try:
                frame_from(message, 0.0, None)
            except BadFrameError:
                return
            self._first_ns = stamp
        (self._frames_ns if kind in FRAMES else self._gaze_ns).append(stamp)

    def save(self) -> None:
        super().save()
        if self.running:
            self._saved_ns = min(self._frames_ns[-1], self._gaze_ns[-1])

    @property
    def running(self) -> bool:
        return bool(self._frames_ns and self._gaze_ns)

    def now(self) -> float:
        """The time of the newest stamp. It lags by the faster stream's latency, usually gaze's."""
        return self._seconds(max(self._frames_ns[-1], self._gaze_ns[-1]))

    def saved_until(self) -> float:
        return self._seconds(self._saved_ns)

    def unbroken(self, start: float, end: float) -> bool:
        """Whether both frames and gaze kept coming. Gaze that is marked as lost still counts."""
        for stamps in (self._frames_ns, self._gaze_ns):
            within = (time for time in map(self._seconds, stamps[-50_000:]) if start < time < end)
            if any(b - a > LONGEST_GAP_S for a, b in pairwise([start, *within, end])):
                return False
        return True

    def _seconds(self, stamp: int) -> float:
        return (stamp - self._first_ns) / 1e9
