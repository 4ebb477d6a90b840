"""What a recording yields, in a form that tests can compare."""

import zlib

import numpy as np
import pytest

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Gaze
from girsdf_ros.sources.recordings import open_recording


def all_gaze(source):
    return sum(open_recording(source).gaze(), Gaze())


def frame_times(source):
    return [frame.time for frame in open_recording(source).frames()]


def checksums(source):
    return [zlib.crc32(frame.picture.to_ndarray()) for frame in open_recording(source).frames()]


def assert_holds(source, clip, within_s=1e-6):
    gaze = all_gaze(source)
    np.testing.assert_allclose(frame_times(source), clip.seconds(clip.frame_ns), 0, within_s)
    np.testing.assert_allclose(gaze.time, clip.seconds(clip.gaze_ns), 0, within_s)
    np.testing.assert_allclose(gaze.xy, clip.tracked_xy(), 0, 1e-6)


def assert_refused(source, message):
    """At opening, before any work is done, and in one line."""
    with pytest.raises(UserError, match=message) as refusal:
        open_recording(source)
    assert "\n" not in str(refusal.value)
