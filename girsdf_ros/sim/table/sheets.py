"""The printed cards on a simulated table, where the default layout says."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from girsdf_ros.arm.locator.cards import MARKER_CARD_M, TAG_CARD, marker_card, square_at, tag_card
from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.records import Floats, Pixels
from girsdf_ros.sim.table.arm_base import to_base, to_world
from girsdf_ros.sim.table.camera import SCENE_MATRIX_CV

MARKER_SPOTS = {Marker.CONFIRM: (-0.16, 0.22, 0.0), Marker.STOP: (0.16, 0.22, 0.0)}
MISPLACED = np.array([0.002, 0.002, np.radians(0.7)])
"""Standard deviations of x, y and yaw of a card that was placed with a ruler. Assumed."""


@dataclass(frozen=True)
class Sheet:
    picture: Pixels
    corners: Floats
    """In the world, from the picture's top left clockwise."""


def lay_sheets(rng: np.random.Generator | None = None) -> list[Sheet]:
    """The tags, then the markers. With `rng`, each lies a little off its place."""
    layout = load_layout()
    cards = [
        (tag_card(tag_id), (place.x, place.y, place.yaw), TAG_CARD * layout.tag_size)
        for tag_id, place in layout.tags.items()
    ] + [
        (marker_card(marker), tuple(to_base(np.array(spot))), MARKER_CARD_M)
        for marker, spot in MARKER_SPOTS.items()
    ]
    sheets = []
    for picture, place, side in cards:
        x, y, yaw = rng.normal(place, MISPLACED) if rng else place
        sheets.append(Sheet(picture, to_world(square_at(x, y, 0, yaw, side))))
    return sheets


def write_lens(folder: Path) -> None:
    """Writes the camera's intrinsics, without which a plain recording's tags give no pose."""
    lens = {"camera_matrix": SCENE_MATRIX_CV.round(6).tolist(), "dist_coefs": [0, 0, 0, 0]}
    (folder / "scene_camera.json").write_text(json.dumps(lens) + "\n")
