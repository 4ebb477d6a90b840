"""Joins the detector's objects and the segmenter's into one list.

The segmenter knows where a thing ends, and the detector what it is called. Where their boxes
agree, they are one object. Where they disagree about what gaze is on, the segmenter decides.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from girsdf_ros.core.geometry import areas, iou
from girsdf_ros.core.records import Box, Floats
from girsdf_ros.intention.labels import UNNAMED, is_person
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.intention.objects.track import stacked
from girsdf_ros.intention.scorers.baseline import contain
from girsdf_ros.intention.scorers.scorer import Sighting

SAME_IOU, CUTTING_IOU = 0.5, 0.1
"""Two boxes are one object from the first overlap, and cut into each other from the second."""
CERTAIN = 0.9
"""With this score, a detection names its outline. It needs none, since glass seldom gets one."""
UNRELIABLE = frozenset({"book"})
"""The detector gives these labels to cartons and whole piles too, however high its score."""
WITHIN = 0.8
"""A box lies within another if this share of its area does."""
SCREENS = frozenset({"tv", "laptop"})


class Merger:
    """An outline is steadier than the detector's boxes on cartons and piles, so it carries the
    object's id and name."""

    def __init__(self) -> None:
        self._ids: dict[int, int] = {}
        """The id that each track is reported with, where that is not its own."""
        self._partners: dict[int, int | None] = {}
        """For each outlined track in view, the detected one that it was last joined with."""
        self._named_by: dict[int, Sighting] = {}
        """For each outlined track that has a name, the detection that gave it."""

    def merge(
        self,
        detected: Sequence[Sighting],
        outlined: Sequence[Sighting],
        backdrops: Detections,
        look: Floats | None,
        looked_at: int | None,
    ) -> list[Sighting]:
        """`look` is where the segmenter last found something, and `looked_at` the id that it gave
        to that; None if it was unclear. `backdrops` are people and furniture."""
        partners = _pair(outlined, detected)
        certain = {item.id for item in detected if _is_certain(item)}
        # In a head turn, an outline can drift off an object that the detector is still certain of.
        drifted = {key for key, source in self._named_by.items() if source.id in certain}
        outlined = [
            item
            for item in outlined
            if item.id in partners
            or not (item.id in drifted or _is_part_of_something(item, detected, backdrops))
        ]
        self._pass_on_ids(outlined, partners)
        chosen = next((item for item in outlined if item.id == looked_at), None)

        def is_at_look(item: Sighting) -> bool:
            return look is not None and bool(contain(stacked([item.box]), look)[0])

        merged, paired = [], {item.id for item in partners.values()}
        for item in outlined:
            joined = self._joined(item, partners.get(item.id))
            if not chosen and is_at_look(item) and joined.label == UNNAMED:
                joined = replace(joined, remembered=True)
            merged.append(joined)
        for item in (item for item in detected if item.id not in paired):
            if chosen and (is_at_look(item) or _is_a_false_neighbour(item, chosen)):
                item = replace(item, overruled=True)
            elif is_at_look(item) and not _is_certain(item):
                item = replace(item, remembered=True)
            merged.append(item)
        return [replace(item, id=self._reported(item.id)) for item in merged]

    def keep_only(self, known: Collection[int]) -> None:
        """Call it after `merge`, which first passes a lost outline's id back to the detector."""
        self._ids = {key: given for key, given in self._ids.items() if key in known}
        self._named_by = {key: item for key, item in self._named_by.items() if key in known}

    def _reported(self, key: int) -> int:
        return self._ids.get(key, key)

    def _swap_ids(self, one: int, other: int) -> None:
        self._ids[one], self._ids[other] = self._reported(other), self._reported(one)

    def _pass_on_ids(self, outlined: Sequence[Sighting], partners: dict[int, Sighting]) -> None:
        """A new outline takes over the id of its detected partner, and gives it back when lost."""
        shown = {item.id for item in outlined}
        for key in self._partners.keys() - shown:
            if (last := self._partners.pop(key)) is not None:
                self._swap_ids(key, last)
        for key in shown:
            partner = partners[key].id if key in partners else None
            if partner is not None and key not in self._partners:
                self._swap_ids(key, partner)
            self._partners[key] = partner

    def _joined(self, outlined: Sighting, detected: Sighting | None) -> Sighting:
        """It is named only by a certain detection, and keeps that name until it is contradicted."""
        source = self._named_by.pop(outlined.id, None)
        if detected and _is_certain(detected):
            source = detected
        elif outlined.hidden or (source and detected and detected.label != source.label):
            source = None
        if not source:
            return outlined
        self._named_by[outlined.id] = source
        if not detected:
            return replace(outlined, label=source.label)
        return replace(
            detected,
            id=outlined.id,
            outline=outlined.outline,
            hidden=detected.hidden or outlined.hidden,
        )


def _pair(outlined: Sequence[Sighting], detected: Sequence[Sighting]) -> dict[int, Sighting]:
    """The detected object that each outlined one is, by the outlined one's id."""
    overlap = iou(stacked([o.box for o in outlined]), stacked([o.box for o in detected]))
    partners = {}
    while overlap.max(initial=0) >= SAME_IOU:
        row, column = divmod(int(overlap.argmax()), len(detected))
        partners[outlined[row].id] = detected[column]
        overlap[row], overlap[:, column] = 0, 0
    return partners


def _is_a_false_neighbour(item: Sighting, chosen: Sighting) -> bool:
    """Whether an unreliable box cuts into the outlined object, and would take some of its gaze."""
    overlap = iou(stacked([item.box]), stacked([chosen.box]))[0, 0]
    return item.label in UNRELIABLE and bool(overlap >= CUTTING_IOU)


def _is_certain(item: Sighting) -> bool:
    return item.score >= CERTAIN and item.label not in UNRELIABLE


def _is_part_of_something(
    item: Sighting, detected: Sequence[Sighting], backdrops: Detections
) -> bool:
    """A hand or a face is inside its person's box, and a window inside its screen's."""
    people = [is_person(label) for label in backdrops.labels]
    screens = [o.box for o in detected if o.label in SCREENS and _is_certain(o)]
    is_furniture = bool((iou(stacked([item.box]), backdrops.boxes) >= SAME_IOU).any())
    return is_furniture or _lies_within(item.box, stacked([*backdrops.boxes[people], *screens]))


def _lies_within(box: Box, others: Floats) -> bool:
    shared = areas(np.clip(box, others[:, [0, 1, 0, 1]], others[:, [2, 3, 2, 3]]))
    return bool((shared > WITHIN * areas(np.array(box))).any())
