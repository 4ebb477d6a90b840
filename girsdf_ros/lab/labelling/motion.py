"""Head motion over a whole recording, for carrying boxes from frame to frame."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.geometry import areas, clip_boxes, warp_boxes, warp_points
from girsdf_ros.core.records import AlignedGaze, Box, Floats
from girsdf_ros.lab.dataset.frames import aligned_scenes
from girsdf_ros.sources.recordings import Recording

LEAST_IN_VIEW = 0.25


class Motion:
    def __init__(self) -> None:
        self.times: list[float] = []
        self.size = (0, 0)
        self._steps: list[Floats] = []
        self._pans: list[Floats] = []

    @classmethod
    def of(cls, frames: Iterable[AlignedGaze]) -> Self:
        motion = cls()
        for aligned in frames:
            motion.add(aligned)
        return motion

    def add(self, aligned: AlignedGaze) -> None:
        self.size = aligned.info.width, aligned.info.height
        step = aligned.motion.since(self.times[-1]) if self.times else np.eye(3)
        centre = np.array(self.size) / 2
        shift = warp_points(centre, step) - centre
        self._pans.append(self._pans[-1] + shift if self._pans else shift)
        self._steps.append(step.copy())
        self.times.append(aligned.info.time)

    def place(self, box: Box, frame: int) -> Floats:
        """Roughly where the box's centre would be in the first frame. It sums shifts, because a
        chain of homographies goes to infinity when the wearer turns right round."""
        return np.asarray(np.reshape(box, (2, 2)).mean(axis=0) - self._pans[frame])

    def carry(self, boxes: Floats, start: int, stop: int) -> Floats:
        """The boxes of frame `start` in each frame from there to `stop`, earlier or later."""
        carried = [boxes.reshape(-1, 4)]
        steps = np.reshape(self._steps[min(start, stop) + 1 : max(start, stop) + 1], (-1, 3, 3))
        with np.errstate(all="ignore"):
            for step in steps if start < stop else np.linalg.inv(steps)[::-1]:
                carried.append(warp_boxes(carried[-1], step))
        return np.array(carried)

    def in_view(self, boxes: Floats, first: int) -> dict[int, Box]:
        """Given one object's boxes from frame `first` on, those in view, clipped, by frame."""
        cut = clip_boxes(boxes, *self.size)
        with np.errstate(all="ignore"):
            shown = np.flatnonzero(areas(cut) > LEAST_IN_VIEW * areas(boxes)).tolist()
        return {first + row: tuple(cut[row].tolist()) for row in shown}


def aligned_frames(recording: Recording, settings: Settings) -> Iterable[AlignedGaze]:
    return (aligned for _, _, aligned in aligned_scenes(recording, settings))
