"""The printed cards: tags that tell where the table is, and the confirm and stop markers."""

import cv2
import numpy as np

from girsdf_ros.arm.records import Marker, yaw_axes
from girsdf_ros.core.apriltags import FAMILY
from girsdf_ros.core.records import Floats, Pixels

MARKER_IDS = {Marker.CONFIRM: 100, Marker.STOP: 101}
"""The ids below these are for the table."""
TAG_CARD, MARKER_CARD = 1.4, 2.0
"""A card's width, as a multiple of its black square's."""
MARKER_CARD_M = 0.1
SQUARE = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]]) / 2
"""Corners in OpenCV's order, from the top left clockwise, as x down the card and y to its right."""

Colour = tuple[int, int, int]
TAG_PX = 800
INK, PAPER = (0, 0, 0), (255, 255, 255)
COLOURS = {Marker.CONFIRM: (0, 135, 70), Marker.STOP: (205, 20, 25)}


def square_at(x: float, y: float, z: float, yaw: float, side: float) -> Floats:
    """The corners of a level square."""
    return np.insert(side * SQUARE @ yaw_axes(yaw).T + (x, y), 2, z, axis=1)


def onto(corners: Floats) -> Floats:
    """The homography from `SQUARE` to four corners."""
    matrix = cv2.getPerspectiveTransform(SQUARE.astype(np.float32), corners.astype(np.float32))
    return np.asarray(matrix, float)


def tag_card(tag_id: int) -> Pixels:
    """In RGB. The marks at the middle of each side line it up with lines drawn on the table."""
    card = _card(tag_id, TAG_CARD, PAPER)
    side, middle = len(card), len(card) // 2
    for lines in (card, card.transpose(1, 0, 2)):
        lines[:45, middle - 3 : middle + 3] = lines[-45:, middle - 3 : middle + 3] = INK
    _write(card, f"tag {tag_id}", (side // 4, 26), 30, INK)
    _write(card, "+x", (middle + 50, side - 28), 30, INK)
    _write(card, "+y", (side - 32, middle - 40), 26, INK)
    return card


def marker_card(marker: Marker) -> Pixels:
    card = _card(MARKER_IDS[marker], MARKER_CARD, COLOURS[marker])
    for row in (145, len(card) - 145):
        _write(card, marker.name, (len(card) // 2, row), 190, PAPER)
    return card


def _card(tag_id: int, share: float, colour: Colour) -> Pixels:
    cell = TAG_PX // 8
    tag = np.pad(FAMILY.generateImageMarker(tag_id, TAG_PX), cell, constant_values=255)
    card = np.full((round(share * TAG_PX),) * 2 + (3,), colour, np.uint8)
    margin = (len(card) - len(tag)) // 2
    card[margin:-margin, margin:-margin] = tag[..., None]
    return card


def _write(card: Pixels, text: str, centre: tuple[int, int], height: int, colour: Colour) -> None:
    font, stroke = cv2.FONT_HERSHEY_SIMPLEX, height // 7
    scale = cv2.getFontScaleFromHeight(font, height, stroke)
    (width, tall), _ = cv2.getTextSize(text, font, scale, stroke)
    corner = centre[0] - width // 2, centre[1] + tall // 2
    cv2.putText(card, text, corner, font, scale, colour, stroke, cv2.LINE_AA)
