"""rosbag2, as MCAP or SQLite3: ours, or any other with a scene camera and gaze in its pixels."""

import logging
import math
import os
import re
import tempfile
import weakref
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Rows
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.ahead import map_ahead
from girsdf_ros.sources.bags.fields import gaze_point, stamp_ns
from girsdf_ros.sources.bags.images import BadFrameError
from girsdf_ros.sources.bags.reader import Bag, is_bag, open_bag
from girsdf_ros.sources.message_frames import frame_from
from girsdf_ros.sources.recordings.gaze_series import GazeSeries, refuse_apart
from girsdf_ros.sources.recordings.recording import Recording
from girsdf_ros.sources.recordings.series import Series, timed_points
from girsdf_ros.sources.source import Frame
from girsdf_ros.sources.synchroniser import LARGEST_SLIP_S, LONGEST_LEAD_S

IMAGES = (types.COMPRESSED_IMAGE, types.IMAGE)
FRAMES = (*IMAGES, types.OBJECTS)
GAZES = (types.GAZE, types.POINT)
ROW = timed_points(np.empty(0, np.int64), [], []).dtype
BATCH = 4096
MOST_BAD_FRAMES = 30
"""After so many at the start, the whole topic is taken to be unusable."""

log = logging.getLogger(__name__)


class RosbagRecording(Recording):
    recognises = staticmethod(is_bag)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with open_bag(path) as bag:
            self._topic = self._frame_topic(bag)
            gaze_topic = self._only(_fitting(bag, GAZES, topics.GAZE), "gaze", GAZES)
            self._count = sum(bag.counts.get((self._topic, kind), 0) for kind in FRAMES)
            self._info = next(bag.messages(self._info_topic(bag), [types.CAMERA_INFO]), None)
            starts = _named(bag, [types.NUMBER], topics.START_TIME)
            self._start = next((m.data for m in bag.messages(starts, [types.NUMBER])), 0.0)
            self._first_ns, first = self._first_frame(bag)
            self._spool_gaze(bag, gaze_topic)
            skew_s = bag.delay_s(self._topic, FRAMES) - bag.delay_s(gaze_topic, GAZES)
            if abs(skew_s) > LONGEST_LEAD_S:
                raise UserError(
                    f"In {path}, the stamps on {gaze_topic} are {skew_s:+.3f} s from those that "
                    f"{self._topic} had at the same moment. Stamp both on one clock."
                )
        self._gaze = GazeSeries(Series(path, self._read_spool), self._first_ns, 1e9)
        self._gaze_span = self._gaze.check(first.camera, None)

    def __reduce__(self) -> tuple[type["RosbagRecording"], tuple[Path]]:
        """Another process opens the bag anew, since the scratch file cannot go with it."""
        return RosbagRecording, (self.path,)

    @property
    def frame_count(self) -> int:
        return self._count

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
        refuse_apart(self.path, self._gaze_span, (0.0, latest - self._start))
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

    def _spool_gaze(self, bag: Bag, topic: str) -> None:
        """Gaze lies scattered among the images, so it is gathered once, in a scratch file."""
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        samples = ((stamp_ns(m), *gaze_point(m)) for m in bag.messages([topic], GAZES))
        stamped, latest = (sample for sample in samples if sample[0] > 0), 0
        while len(rows := np.array(list(islice(stamped, BATCH)), ROW)):
            if (back_s := -np.diff(rows["time"], prepend=latest).min() / 1e9) > LARGEST_SLIP_S:
                raise self._goes_back(topic, back_s)
            latest = rows["time"][-1]
            self._spool.write(timed_points(rows["time"], rows["x"], rows["y"]).tobytes())
        self._spool.flush()
        if not latest:
            raise UserError(
                f"Every stamp on {topic} in {self.path} is zero. Stamp gaze with its capture time."
            )

    def _read_spool(self) -> Iterator[Rows]:
        size = BATCH * ROW.itemsize
        for offset in count(0, size):
            if not (data := os.pread(self._spool.fileno(), size, offset)):
                return
            yield np.frombuffer(data, ROW)

    def _frame_topic(self, bag: Bag) -> str:
        # image_transport offers one camera as NAME, NAME/compressed, and in ways that we pass over.
        cameras: dict[str, str] = {}
        fitting = _fitting(bag, IMAGES, topics.IMAGE, topics.COMPRESSED_IMAGE)
        for topic in fitting or _named(bag, [types.OBJECTS], topics.SCENE_OBJECTS):
            if not topic.endswith(("/compressedDepth", "/zstd")):
                cameras.setdefault(topic.removesuffix("/compressed"), topic)
        return self._only(list(cameras.values()), "the scene", IMAGES)

    def _info_topic(self, bag: Bag) -> list[str]:
        """The one beside the scene's topic, or a lone one that is not beside another camera's."""
        beside, infos = _info_beside(self._topic), _named(bag, [types.CAMERA_INFO])
        unclaimed = set(infos) - set(map(_info_beside, _named(bag, IMAGES)))
        return list(unclaimed) if len(unclaimed) == 1 and beside not in infos else [beside]

    def _only(self, found: list[str], role: str, kinds: tuple[str, ...]) -> str:
        if not found:
            raise UserError(
                f"{self.path} has no messages for {role}. Record a topic of {' or '.join(kinds)}."
            )
        if len(found) > 1:
            raise UserError(
                f"In {self.path}, several topics could be {role}: {', '.join(sorted(found))}. Keep "
                "one, with `rosbags-convert --src BAG --dst NEW --exclude-topic OTHER...`."
            )
        return found[0]

    def _goes_back(self, topic: str, back_s: float) -> UserError:
        return UserError(
            f"In {self.path}, the stamps on {topic} go back by {back_s:.1f} s, as when a looping "
            "player is recorded. Play the bag to `girsdf bringup --source topics` instead."
        )


def _info_beside(image_topic: str) -> str:
    return re.sub(r"[^/]*$", "camera_info", image_topic.removesuffix("/compressed"), count=1)


def _stamp_of_frame(message: Any) -> int:
    if stamp_ns(message) <= 0:
        raise BadFrameError("its stamp is zero")
    return stamp_ns(message)


def _named(bag: Bag, kinds: tuple[str, ...] | list[str], *names: str) -> list[str]:
    """Topics of these types, fullest first; given names, only those, in whatever namespace."""
    endings = tuple(f"/{name}" for name in names) or ""
    keys = sorted(bag.counts, key=bag.counts.__getitem__, reverse=True)
    found = (topic for topic, kind in keys if kind in kinds and f"/{topic}".endswith(endings))
    return list(dict.fromkeys(found))


def _fitting(bag: Bag, kinds: tuple[str, ...], *names: str) -> list[str]:
    """Topics by our names or, where there are none, by type alone."""
    return _named(bag, kinds, *names) or _named(bag, kinds)
