"""Writes any recording as a rosbag2."""

import heapq
import shutil
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from girsdf_ros.core import topics
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import FrameInfo, Gaze
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.fields import camera_fields, object_fields
from girsdf_ros.sources.bags.images import JPEG_FORMAT, to_jpeg
from girsdf_ros.sources.bags.prefetch import map_ahead
from girsdf_ros.sources.bags.writer import BagWriter
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.sources.source import Frame

FIRST_FRAME_NS = 10**18
"""The first frame's stamp, in 2001: earlier gaze stays above zero, and nothing passes for live."""

Entry = tuple[int, str, Any]
"""A message's time in nanoseconds, its topic, and the message."""


def write_bag(
    frames: Iterable[Frame], gaze: Iterable[Gaze], path: Path, labels: Iterable[Path] = ()
) -> Counter[str]:
    """Returns the number of messages on each topic. The bag stores the recording's start time,
    so the files in `labels` still apply to it, and are copied into its folder unchanged."""
    with whole_or_nothing(path) as draft, BagWriter(draft) as bag:
        for file in labels:
            shutil.copyfile(file, draft / file.name)
        frames = iter(frames)
        first = next(frames)
        entries = _Entries(first.time)
        streams = (
            [(FIRST_FRAME_NS, topics.START_TIME, _message(types.NUMBER, data=first.time))],
            chain.from_iterable(map(entries.of_gaze, gaze)),
            chain.from_iterable(map_ahead(entries.of_frame, chain([first], frames))),
        )
        serialize = types.typestore().serialize_cdr
        for time_ns, topic, message in heapq.merge(*streams, key=lambda entry: entry[0]):
            bag.write(topic, message.__msgtype__, time_ns, serialize(message, message.__msgtype__))
    return bag.counts


class _Entries(threading.local):
    """Makes the bag's entries. It is thread-local, since threads cannot share a `Scaler`."""

    def __init__(self, start: float) -> None:
        self._start = start
        self._to_bgr = Scaler()

    def of_gaze(self, gaze: Gaze) -> Iterator[Entry]:
        for time, (x, y) in zip(gaze.time.tolist(), gaze.xy.tolist(), strict=True):
            time_ns, header = self._stamp(time)
            yield time_ns, topics.GAZE, _message(types.GAZE, header=header, x=x, y=y)

    def of_frame(self, frame: Frame) -> list[Entry]:
        time_ns, header = self._stamp(frame.time)
        whole = _message("sensor_msgs/msg/RegionOfInterest", 0, 0, 0, 0, do_rectify=False)
        unbinned = {"binning_x": 0, "binning_y": 0, "roi": whole}
        info = _message(types.CAMERA_INFO, header=header, **camera_fields(frame.camera), **unbinned)
        if frame.picture is None:
            topic, scene = topics.SCENE_OBJECTS, _objects_message(frame, header)
        else:
            jpeg = to_jpeg(self._to_bgr(frame.picture))
            topic = topics.COMPRESSED_IMAGE
            scene = _message(types.COMPRESSED_IMAGE, header=header, format=JPEG_FORMAT, data=jpeg)
        return [(time_ns, topics.CAMERA_INFO, info), (time_ns, topic, scene)]

    def _stamp(self, time: float) -> tuple[int, Any]:
        time_ns = FIRST_FRAME_NS + round((time - self._start) * 1e9)
        stamp = _message("builtin_interfaces/msg/Time", *divmod(time_ns, 10**9))
        return time_ns, _message("std_msgs/msg/Header", stamp, topics.CAMERA_FRAME)


def _objects_message(frame: Frame, header: Any) -> Any:
    camera = frame.camera
    fields = asdict(FrameInfo(frame.time, camera.width, camera.height, camera.fx))
    del fields["time"]
    info = _message("girsdf/msg/FrameInfo", **fields)
    objects = [_message("girsdf/msg/SceneObject", **object_fields(o)) for o in frame.objects]
    no_gaze = {"gaze_fresh": False, "gaze": np.full(2, np.nan)}
    return _message(types.OBJECTS, header=header, info=info, objects=objects, **no_gaze)


def _message(kind: str, *values: Any, **fields: Any) -> Any:
    return types.typestore().types[kind](*values, **fields)
