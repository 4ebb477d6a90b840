"""Pairs frames with gaze by capture time, whichever of them arrives first."""

import secrets

import numpy as np
from av import VideoFrame

from girsdf_ros.core.config.settings import GAZE_HISTORY_S, EyeTrackerSettings
from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import CLOSE_UP_PERIOD_S, CloseUp, FrameInfo, Gaze, Scene
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.sources.source import Frame

KEPT_S = GAZE_HISTORY_S + 3.0
"""How long gaze is kept: the history that goes with each frame, plus the video's worst latency."""
MOST_SAMPLES = 20_000
NOMINAL_RATE_HZ = 200.0
"""The gaze rate until it can be measured. It is high, so that a lone sample has little weight."""


class Pairing:
    def __init__(self, settings: EyeTrackerSettings) -> None:
        self._scale = Scaler(settings.image_size)
        self._offset_deg = np.array([settings.offset_x_deg, settings.offset_y_deg])
        self._size = settings.image_size
        self._zoomed_size = round(settings.zoom * self._size)
        self._zoom = Scaler(self._zoomed_size)
        self._close_up_slot: int | None = None
        self._gaze = Gaze()
        # Random, so that frames from another graph, or after a restart, have another epoch.
        self._epoch = secrets.randbits(31)

    def restart(self) -> None:
        self._gaze = Gaze()
        self._epoch += 1

    def add_gaze(self, samples: Gaze) -> None:
        samples = samples[np.isfinite(samples.time)]
        if not len(samples):
            return
        # Several trackers report lost gaze as (0, 0).
        xy = np.where(samples.xy.any(axis=1, keepdims=True), samples.xy, np.nan)
        gaze = self._gaze + Gaze(samples.time, xy)
        joined = gaze.time[-len(samples) - 1 :]
        if (joined[1:] <= joined[:-1]).any():
            gaze = gaze[np.unique(gaze.time, return_index=True)[1]]
        self._gaze = gaze.between(samples.time.min() - KEPT_S, np.inf)[-MOST_SAMPLES:]

    def pair(self, frame: Frame, source_time: float, live: bool) -> Scene:
        camera = frame.camera
        info = FrameInfo(
            frame.time, camera.width, camera.height, camera.fx, source_time, self._epoch, live
        )
        image = None if frame.picture is None else self._scale(frame.picture)
        gaze = self._gaze.between(frame.time - GAZE_HISTORY_S, frame.time)
        gaze = Gaze(gaze.time, gaze.xy + self._offset_deg * info.pixels(1))
        close_up = self._close_up(frame.picture, gaze, info)
        return Scene(info, image, gaze, _rate_hz(gaze), frame.objects, close_up)

    def _close_up(self, picture: VideoFrame | None, gaze: Gaze, info: FrameInfo) -> CloseUp | None:
        """A zoomed crop around the median gaze, for at most one frame in each period."""
        slot = int((info.source_time + 0.005) // CLOSE_UP_PERIOD_S)
        if picture is None or self._zoomed_size <= self._size or slot == self._close_up_slot:
            return None
        xy = gaze.between(info.time - CLOSE_UP_PERIOD_S, info.time).tracked().xy
        if not len(xy):
            return None
        self._close_up_slot = slot
        whole = np.array(fit_size(picture.width, picture.height, self._zoomed_size))
        size, scale = np.minimum(whole, self._size), whole / (info.width, info.height)
        middle = np.sort(xy, axis=0)[len(xy) // 2]
        corner = (middle * scale - size / 2).clip(0, whole - size).astype(int)
        (x0, y0), (x1, y1) = corner, corner + size
        box = np.array([x0, y0, x1, y1]) / np.tile(scale, 2)
        return CloseUp(lambda: self._zoom(picture)[y0:y1, x0:x1].copy(), tuple(box.tolist()))


def _rate_hz(gaze: Gaze) -> float:
    if len(gaze) < 10:
        return NOMINAL_RATE_HZ
    intervals = np.sort(gaze.time[1:] - gaze.time[:-1])
    # The mean interval, without gaps. A median would be wrong: glasses stamp in uneven pairs.
    usual = intervals[intervals <= 3 * intervals[len(intervals) * 3 // 4]]
    return 1 / (float(usual.sum()) / len(usual))
