"""The cards as they lie in the picture: which marker gaze is on, and which boxes are only cards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.arm.limits import CARD_READ_S, CONFIRM_CLEARANCE_DEG, GAZE_ERROR_DEG, STOP_KEPT_S
from girsdf_ros.arm.locator.cards import MARKER_CARD, MARKER_IDS, SQUARE, TAG_CARD, onto
from girsdf_ros.arm.locator.tags import TagSighting
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.geometry import areas, warp_points
from girsdf_ros.core.records import Box, Floats, FrameInfo, SceneObject, ScoredObjects
from girsdf_ros.intention.scorers.shares import distances_outside

MOSTLY = 0.6


@dataclass(frozen=True)
class Card:
    tag_id: int
    tag: Floats
    outline: Floats
    just_seen: bool

    def lies_within(self, box: Box) -> bool:
        """Whether the box holds the whole tag, which no object can then be hiding."""
        slack = 0.1 * np.ptp(self.tag, axis=0).min()
        return self.just_seen and bool(distances_outside(self.tag, np.array([box])).max() < slack)

    def explains(self, box: Box) -> bool:
        """Whether a box shows only this card or its page. An object there would hide the tag."""
        middle = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        if not self.just_seen or _outside(self.outline, middle) > 0:
            return False
        low, high = self.outline.min(axis=0), self.outline.max(axis=0)
        on_card = areas(np.clip(box, np.tile(low, 2), np.tile(high, 2)))
        return bool(on_card > MOSTLY * areas(np.array(box))) or self.lies_within(box)


def cards_in_view(
    sightings: Iterable[tuple[TagSighting, Floats]], time: float, only: int | None = None
) -> list[Card]:
    """Each id from the newest sighting that has it. A marker may be there more than once."""
    cards: list[Card] = []
    for sighting, homography in sightings:
        age, known = time - sighting.info.time, {card.tag_id for card in cards}
        for tag in sighting.tags:
            kept_s = STOP_KEPT_S if tag.id == MARKER_IDS[Marker.STOP] else CARD_READ_S
            if only in (None, tag.id) and tag.id not in known and age <= kept_s:
                corners = warp_points(tag.corners, homography)
                side = MARKER_CARD if tag.id in MARKER_IDS.values() else TAG_CARD
                outline = warp_points(side * SQUARE, onto(corners))
                cards.append(Card(tag.id, corners, outline, age <= CARD_READ_S))
        if cards and only is not None:
            break
    return cards


def on_stop_marker(
    gaze: Floats, cards: Iterable[Card], info: FrameInfo, error_deg: float
) -> NDArray[np.bool_]:
    """For each gaze sample, whether it is near a stop card. Objects in the way do not matter."""
    error_px, on = info.pixels(max(error_deg, GAZE_ERROR_DEG)), np.zeros(len(gaze), bool)
    for card in (card for card in cards if card.tag_id == MARKER_IDS[Marker.STOP]):
        low, high = card.outline.min(axis=0) - error_px, card.outline.max(axis=0) + error_px
        for row in np.flatnonzero(((gaze >= low) & (gaze <= high)).all(axis=1)):
            on[row] |= _outside(card.outline, tuple(gaze[row].tolist())) <= error_px
    return on


def marker_under_gaze(
    scored: ScoredObjects,
    objects: Sequence[SceneObject],
    cards: Sequence[Card],
    error_deg: float = GAZE_ERROR_DEG,
) -> Marker:
    """A wearer's larger gaze error makes STOP easier to hit, and CONFIRM harder."""
    if not scored.gaze_fresh:
        return Marker.NONE
    info, gaze = scored.info, np.array([scored.gaze])
    if on_stop_marker(gaze, cards, info, error_deg).any():
        return Marker.STOP
    reach_px, excess_deg = info.pixels(GAZE_ERROR_DEG), max(error_deg - GAZE_ERROR_DEG, 0)
    clearance_px = info.pixels(CONFIRM_CLEARANCE_DEG + excess_deg)
    for card in (card for card in cards if card.tag_id == MARKER_IDS[Marker.CONFIRM]):
        outside = max(0.0, _outside(card.outline, scored.gaze))
        # A loose box around the marker and more must not switch the marker off.
        boxes = [o.box for o in objects if outside or not card.lies_within(o.box)]
        clear = distances_outside(gaze, np.reshape(boxes, (-1, 4))).min(initial=np.inf)
        near_middle = np.linalg.norm(gaze - card.tag.mean(axis=0)) <= reach_px
        if clear > clearance_px + outside and (not outside or near_middle):
            return Marker.CONFIRM
    return Marker.NONE


def _outside(polygon: Floats, point: tuple[float, float]) -> float:
    return -cv2.pointPolygonTest(polygon.astype("f4"), point, measureDist=True)
