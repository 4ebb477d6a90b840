"""Gives each object one id for a whole recording.

The tracker forgets an object that is out of sight for seconds, and Label Studio keeps no ids.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from girsdf_ros.core.geometry import iou
from girsdf_ros.core.records import Box, SceneObject
from girsdf_ros.lab.labelling.motion import Motion
from girsdf_ros.sources.recordings.labels import LabelledScene, TimedObjects

DRIFT_PX_PER_S = 10.0
"""In the cost of joining two sightings, a second between them counts as this many pixels."""
LATER_SIGHTINGS = 30
"""How many of the following sightings each one is compared with."""
SAME_OBJECT_IOU = 0.5
COMPARED_EVERY = 10


@dataclass(eq=False)
class Track:
    label: str
    boxes: dict[int, Box]
    """By the frame's number."""


def merge_sightings(sightings: Iterable[Track], motion: Motion) -> list[Track]:
    """Merges tracks that have the same label and no frame in common, the nearest pair first."""
    ordered = sorted(sightings, key=lambda track: min(track.boxes))
    parent = list(range(len(ordered)))
    for _, first, second in sorted(_candidates(ordered, motion)):
        kept, joined = sorted((_root(parent, first), _root(parent, second)))
        if kept != joined and ordered[kept].boxes.keys().isdisjoint(ordered[joined].boxes.keys()):
            ordered[kept].boxes |= ordered[joined].boxes
            parent[joined] = kept
    return [track for number, track in enumerate(ordered) if parent[number] == number]


def numbered_scenes(
    tracks: Sequence[Track],
    times: Sequence[float],
    earlier: Sequence[TimedObjects],
    reserved: Collection[int],
) -> list[TimedObjects]:
    """An object keeps the id that it has in `earlier`, since trials refer to it. A new one gets
    none of those ids or the `reserved` ones, so that no trial comes to mean another object."""
    ids: dict[Track, int] = {}
    for (track, earlier_id), _ in _agreement(tracks, times, earlier).most_common():
        if track not in ids and earlier_id not in ids.values():
            ids[track] = earlier_id
    taken = {*reserved, *(item.id for _, objects in earlier for item in objects)}
    free = (number for number in count() if number not in taken)
    ids |= {track: next(free) for track in tracks if track not in ids}

    scenes: list[list[SceneObject]] = [[] for _ in times]
    for track in sorted(tracks, key=ids.__getitem__):
        for frame, box in track.boxes.items():
            scenes[frame].append(SceneObject(ids[track], track.label, box))
    return [(time, tuple(objects)) for time, objects in zip(times, scenes, strict=True)]


def _candidates(ordered: Sequence[Track], motion: Motion) -> Iterator[tuple[float, int, int]]:
    by_label = defaultdict(list)
    for number, track in enumerate(ordered):
        by_label[track.label].append(number)
    for numbers in by_label.values():
        starts = [min(ordered[number].boxes) for number in numbers]
        places = np.array(
            [motion.place(ordered[n].boxes[f], f) for n, f in zip(numbers, starts, strict=True)]
        )
        for number in numbers:
            end = max(ordered[number].boxes)
            later = slice(after := bisect_right(starts, end), after + LATER_SIGHTINGS)
            apart = places[later] - motion.place(ordered[number].boxes[end], end)
            for other, start, (x, y) in zip(numbers[later], starts[later], apart, strict=True):
                gap_s = motion.times[start] - motion.times[end]
                yield np.hypot(x, y) + DRIFT_PX_PER_S * gap_s, number, other


def _root(parent: list[int], number: int) -> int:
    while parent[number] != number:
        parent[number] = parent[parent[number]]
        number = parent[number]
    return number


def _agreement(
    tracks: Sequence[Track], times: Sequence[float], earlier: Sequence[TimedObjects]
) -> Counter[tuple[Track, int]]:
    """In how many frames each track covers each earlier object."""
    agreement: Counter[tuple[Track, int]] = Counter()
    scene = LabelledScene(iter(earlier))
    for frame in range(0, len(times), COMPARED_EVERY):
        objects = scene.at(times[frame])
        present = [track for track in tracks if frame in track.boxes]
        if objects and present:
            boxes = np.array([track.boxes[frame] for track in present])
            same = iou(boxes, np.array([item.box for item in objects])) >= SAME_OBJECT_IOU
            agreement.update(
                (present[row], objects[column].id) for row, column in np.argwhere(same)
            )
    return agreement
