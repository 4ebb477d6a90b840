"""Spreads boxes that were drawn on a few frames over the whole recording."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from girsdf_ros.core.records import Box, Floats
from girsdf_ros.lab.labelling.identity import Track, merge_sightings
from girsdf_ros.lab.labelling.motion import Motion

Keyframes = Mapping[int, Sequence[tuple[str, Box]]]
"""By the frame's number, the label and box of everything in it."""


def spread(keyframes: Keyframes, motion: Motion) -> list[Track]:
    drawn = (Track(label, {key: box}) for key in keyframes for label, box in keyframes[key])
    tracks = merge_sightings(drawn, motion)
    keys = sorted(keyframes)
    present = {key: {t: t.boxes[key] for t in tracks if key in t.boxes} for key in keys}

    def carried(start: int, stop: int) -> dict[Track, Floats]:
        """Each object of keyframe `start`, with its boxes in time order."""
        boxes = motion.carry(np.array(list(present[start].values())), start, stop)
        ordered = boxes if start < stop else boxes[::-1]
        return dict(zip(present[start], ordered.swapaxes(0, 1), strict=True))

    def add(track: Track, boxes: Floats, first: int) -> None:
        for frame, box in motion.in_view(boxes, first).items():
            track.boxes.setdefault(frame, box)

    for start, stop in ((keys[0], 0), (keys[-1], len(motion.times) - 1)):
        for track, boxes in carried(start, stop).items():
            add(track, boxes, min(start, stop))
    for start, stop in pairwise(keys):
        forward, backward = carried(start, stop), carried(stop, start)
        share, half = np.linspace(0, 1, stop - start + 1)[:, None], (stop - start + 1) // 2
        # An object that is in only one of the two keyframes, though its place is in view in both,
        # is taken to have been put down or taken away halfway between them.
        for track in forward | backward:
            if track in forward and track in backward:
                add(track, (1 - share) * forward[track] + share * backward[track], start)
            elif track in forward:
                taken_away = motion.in_view(forward[track][-1:], stop)
                add(track, forward[track][: half if taken_away else -1], start)
            else:
                skipped = half if motion.in_view(backward[track][:1], start) else 1
                add(track, backward[track][skipped:], start + skipped)
    return tracks
