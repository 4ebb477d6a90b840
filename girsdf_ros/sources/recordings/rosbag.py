"""A rosbag2 (MCAP or SQLite3) as a recording. Any bag with images and gaze in pixels will do."""

import logging
import math
import tempfile
from collections.abc import Iterator
from itertools import batched, islice
from pathlib import Path
from typing import Any

import numpy as np

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import CHUNK_ROWS, Rows
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.bags import topic_choice
from girsdf_ros.sources.bags.fields import gaze_point, stamp_ns
from girsdf_ros.sources.bags.images import BadFrameError
from girsdf_ros.sources.bags.prefetch import map_ahead
from girsdf_ros.sources.bags.reader import Bag, is_bag, open_bag
from girsdf_ros.sources.bags.types import CAMERA_INFO, FRAMES, GAZES, NUMBER
from girsdf_ros.sources.message_frames import frame_from
from girsdf_ros.sources.recordings.gaze_series import GazeSeries, check_overlap
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.recordings.series import Series, gaze_rows
from girsdf_ros.sources.source import Frame
from girsdf_ros.sources.synchroniser import LARGEST_SLIP_S, LONGEST_LEAD_S

ROW = gaze_rows(np.empty(0, np.int64), [], []).dtype
MOST_BAD_FRAMES = 30
"""If a topic starts with this many bad frames, all of it is taken to be unusable."""

log = logging.getLogger(__name__)


class RosbagRecording(Recording):
    recognises = staticmethod(is_bag)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with open_bag(path) as bag:
            self._topic, gaze_topic = topic_choice.scene_topic(bag), topic_choice.gaze_topic(bag)
            self.frame_count = sum(bag.counts[self._topic, kind] for kind in FRAMES)
            info_topic = topic_choice.camera_info_topic(bag, self._topic)
            self._info = next(bag.messages([info_topic], [CAMERA_INFO]), None)
            starts = topic_choice.topics_of(bag, [NUMBER], topics.START_TIME)
            self._start = next((m.data for m in bag.messages(starts, [NUMBER])), 0.0)
            self._first_ns, first = self._first_frame(bag)
            gaze = self._gather_gaze(bag, gaze_topic)
            skew_s = bag.delay_s(self._topic, FRAMES) - bag.delay_s(gaze_topic, GAZES)
            if abs(skew_s) > LONGEST_LEAD_S:
                raise UserError(
                    f"In {path}, the stamps on {gaze_topic} are {skew_s:+.3f} s from those that "
                    f"{self._topic} had at the same moment. Stamp both on one clock."
                )
        self._gaze = GazeSeries(Series(path, lambda: gaze), self._first_ns, 1e9)
        self._gaze_span = self._gaze.check(first.camera, None)

    def __reduce__(self) -> tuple[type["RosbagRecording"], tuple[Path]]:
        """A worker process opens the bag again, since the mapped file of gaze is not pickled."""
        return RosbagRecording, (self.path,)

    def frames(self) -> Iterator[Frame]:
        latest, faults = -math.inf, 0
        with open_bag(self.path) as bag:
            for frame in map_ahead(self._decode, bag.messages([self._topic], FRAMES)):
                if isinstance(frame, Frame) and frame.time < latest - LARGEST_SLIP_S:
                    raise self._goes_back(self._topic, latest - frame.time)
                if isinstance(frame, Frame) and frame.time > latest:
                    latest = frame.time
                    yield frame
                else:
                    faults += 1
                    cause = "its stamp does not advance" if isinstance(frame, Frame) else frame
        # Only now is the last frame's stamp known.
        check_overlap(self.path, self._gaze_span, (0.0, latest - self._start))
        if bag.unfinished:
            log.warning("girsdf: %s was never closed; read as much as it holds.", self.path)
        if faults:
            message = "girsdf: left out %d of the frames in %s; of the last, %s."
            log.warning(message, faults, self.path, cause)

    def gaze(self) -> Iterator[Gaze]:
        return (Gaze(self._start + gaze.time, gaze.xy) for gaze in self._gaze)

    def _decode(self, message: Any) -> Frame | BadFrameError:
        try:
            time = self._start + (_stamp_of_frame(message) - self._first_ns) / 1e9
            return frame_from(message, time, self._info)
        except BadFrameError as error:
            return error

    def _first_frame(self, bag: Bag) -> tuple[int, Frame]:
        cause = "it is missing"
        for message in islice(bag.messages([self._topic], FRAMES), MOST_BAD_FRAMES):
            try:
                return _stamp_of_frame(message), frame_from(message, 0.0, self._info)
            except BadFrameError as error:
                cause = str(error)
        raise UserError(
            f"Cannot use the first frame on {self._topic} in {self.path}: {cause}. "
            "Put the driver right, and record again."
        )

    def _gather_gaze(self, bag: Bag, topic: str) -> list[Rows]:
        """Gaze lies scattered among the images, so it is copied once to a memory-mapped file."""
        samples = ((stamp_ns(m), *gaze_point(m)) for m in bag.messages([topic], GAZES))
        stamped, latest = (sample for sample in samples if sample[0] > 0), 0
        with tempfile.TemporaryFile() as file:
            for batch in batched(stamped, CHUNK_ROWS):
                rows = np.array(list(batch), ROW)
                if (back_s := -np.diff(rows["time"], prepend=latest).min() / 1e9) > LARGEST_SLIP_S:
                    raise self._goes_back(topic, back_s)
                latest = rows["time"][-1]
                file.write(gaze_rows(rows["time"], rows["x"], rows["y"]).tobytes())
            if not latest:
                raise UserError(
                    f"Every stamp on {topic} in {self.path} is zero. "
                    "Stamp gaze with its capture time."
                )
            file.flush()
            mapped = np.asarray(np.memmap(file, ROW, "r"))
        return np.split(mapped, range(CHUNK_ROWS, len(mapped), CHUNK_ROWS))

    def _goes_back(self, topic: str, back_s: float) -> UserError:
        return UserError(
            f"In {self.path}, the stamps on {topic} go back by {back_s:.1f} s, as when a looping "
            "player is recorded. Play the bag to `girsdf bringup --source topics` instead."
        )


def _stamp_of_frame(message: Any) -> int:
    if stamp_ns(message) <= 0:
        raise BadFrameError("its stamp is zero")
    return stamp_ns(message)
