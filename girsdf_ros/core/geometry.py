"""Points, boxes and homographies. Boxes are rows of x0, y0, x1, y1."""

import numpy as np

from girsdf_ros.core.records import Floats

_MIDDLES_OF_SIDES = np.array(
    [
        [1, 0, 0.5, 0, 0, 0, 0.5, 0],
        [0, 0.5, 0, 1, 0, 0.5, 0, 0],
        [0, 0, 0.5, 0, 1, 0, 0.5, 0],
        [0, 0.5, 0, 0, 0, 0.5, 0, 1],
    ]
)
"""Maps a box to the x, y of the midpoints of its left, top, right and bottom sides."""


def fit_size(width: int, height: int, long_side: int) -> tuple[int, int]:
    scale = long_side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def warp_points(points: Floats, homography: Floats) -> Floats:
    """Applies one homography to all points, or a stack of homographies, one to each point."""
    moved = (homography[..., :2] @ points[..., None])[..., 0] + homography[..., 2]
    return moved[..., :2] / moved[..., 2:]


def warp_boxes(boxes: Floats, homography: Floats) -> Floats:
    # This follows the sides' midpoints. The corners would grow a box with every roll of the head.
    sides = (boxes @ _MIDDLES_OF_SIDES).reshape(-1, 2) @ homography[:, :2].T + homography[:, 2]
    return sides.reshape(-1, 12)[:, [0, 4, 6, 10]] / sides[:, 2].reshape(-1, 4)


def clip_boxes(boxes: Floats, width: int, height: int) -> Floats:
    return np.minimum(np.maximum(boxes, 0.0), (width, height, width, height))


def from_centres(boxes: Floats) -> Floats:
    """Converts rows of centre x, centre y, width, height."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each box of `first` with each of `second`."""
    a, b = first[:, None], second[None]
    common = areas(np.dstack([np.maximum(a, b)[..., :2], np.minimum(a, b)[..., 2:]]))
    return common / np.maximum(areas(a) + areas(b) - common, 1e-9)
