"""The contact sheet, on which to check a recording's boxes and ids at a glance."""

import colorsys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from av import VideoFrame

from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Pixels, SceneObject
from girsdf_ros.sources.scaler import Scaler
from girsdf_ros.view.overlay import BLACK, WHITE, write_tab

TILE_PX, COLUMNS = 480, 4
EVEN_TILES, MOST_EXTRA_TILES = 12, 36
GOLDEN_RATIO = 0.618


def write_picture(path: Path, picture: Pixels) -> None:
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())


class ContactSheet:
    """Evenly spaced frames, and each one in which an object appears for the first time."""

    def __init__(self, frame_count: int | None) -> None:
        self._stride = -(-frame_count // EVEN_TILES) if frame_count else 300
        self._scale = Scaler(TILE_PX)
        self._tiles: list[Pixels] = []
        self._shown: set[int] = set()
        self._extra = 0

    def wants(self, number: int, objects: Sequence[SceneObject]) -> bool:
        """Whether to add this frame. Call it once for each frame, since it counts extra tiles."""
        if number % self._stride:
            if self._extra == MOST_EXTRA_TILES or all(item.id in self._shown for item in objects):
                return False
            self._extra += 1
        return True

    def add(self, picture: VideoFrame, objects: Sequence[SceneObject], caption: str) -> None:
        self._shown.update(item.id for item in objects)
        tile = self._scale(picture)
        for item in objects:
            x0, y0, x1, y1 = (round(side * tile.shape[1] / picture.width) for side in item.box)
            blue, green, red = colorsys.hsv_to_rgb(item.id * GOLDEN_RATIO % 1, 0.55, 255)
            colour = (round(blue), round(green), round(red))
            cv2.rectangle(tile, (x0, y0), (x1, y1), colour, 2)
            write_tab(tile, f"{item.label} #{item.id}", (x0, y0), colour, 0.4)
        write_tab(tile, caption, (0, len(tile)), WHITE, 0.45)
        self._tiles.append(np.asarray(cv2.copyMakeBorder(tile, 2, 2, 2, 2, 0, value=BLACK)))

    def write(self, path: Path) -> None:
        tiles = self._tiles + [np.zeros_like(self._tiles[0])] * (-len(self._tiles) % COLUMNS)
        rows = [np.hstack(tiles[at : at + COLUMNS]) for at in range(0, len(tiles), COLUMNS)]
        with whole_or_nothing(path) as draft:
            write_picture(draft, np.vstack(rows))
