"""Head motion between two frames, from sparse optical flow.

Three things keep a moving hand from being taken for the background. Each cell of a grid gives one
point, however rich its texture. Cells that have long moved with the background get more votes. And
the vote is on a rigid motion, since a homography can shear to fit the hand and the table at once.
"""

import cv2
import numpy as np

from girsdf_ros.core.optical_flow import follow_points
from girsdf_ros.core.records import Floats, Pixels

GRID = 10
LEAST_CORNER = 2e-5
LEAST_POINTS = 6
MOST_VOTES = 6
VOTES_PER_S = 2.0


class HeadMotionEstimator:
    def __init__(self) -> None:
        self._votes = np.ones(GRID * GRID)

    def between(self, earlier: Pixels, later: Pixels, elapsed_s: float) -> Floats | None:
        """The homography between two grey images, or None if they do not show it."""
        cells, start = _best_corner_of_each_cell(earlier)
        end, found = follow_points(earlier, later, start, start, window=15, levels=3)
        cells, start, end = cells[found], start[found], end[found]
        if len(cells) < LEAST_POINTS:
            return None

        voters = np.repeat(np.arange(len(cells)), self._votes[cells].astype(int))
        flow = np.sort(np.hypot(*(end - start)[voters].T))
        # In a fast turn, distortion and parallax make even the background fit less well.
        tolerance = 0.4 + 0.25 * float(flow[len(flow) // 4])
        rigid, _ = cv2.estimateAffinePartial2D(
            start[voters], end[voters], ransacReprojThreshold=tolerance, maxIters=200
        )
        if rigid is None:
            return None
        misfit = np.hypot(*(start @ rigid[:, :2].T + rigid[:, 2] - end).T)
        agree = misfit <= tolerance
        if agree.sum() < LEAST_POINTS or agree[voters].mean() < 0.3:
            return None

        earned = np.minimum(self._votes[cells] + VOTES_PER_S * elapsed_s, MOST_VOTES)
        self._votes = np.ones(GRID * GRID)
        self._votes[cells[agree]] = earned[agree]

        if _spread_widely(start[agree], earlier):
            homography, _ = cv2.findHomography(start[agree], end[agree], cv2.RANSAC, tolerance / 2)
            if homography is not None:
                return np.asarray(homography, dtype=float)
        return np.vstack([rigid, [0.0, 0.0, 1.0]], dtype=float)


def _best_corner_of_each_cell(grey: Pixels) -> tuple[np.ndarray, Floats]:
    strength = cv2.cornerMinEigenVal(cv2.pyrDown(grey), 3)
    rows, columns = strength.shape[0] // GRID, strength.shape[1] // GRID
    if not rows or not columns:
        return np.empty(0, dtype=int), np.empty((0, 2))
    grid = strength[: rows * GRID, : columns * GRID].reshape(GRID, rows, GRID, columns)
    by_cell = grid.transpose(0, 2, 1, 3).reshape(GRID * GRID, -1)
    best = by_cell.argmax(axis=1)
    cells = np.flatnonzero(by_cell[np.arange(GRID * GRID), best] > LEAST_CORNER)
    y, x = np.divmod(best[cells], columns)
    return cells, 2.0 * np.column_stack([cells % GRID * columns + x, cells // GRID * rows + y])


def _spread_widely(points: Floats, image: Pixels) -> bool:
    """Whether the points pin a homography down over the whole image."""
    hull = cv2.convexHull(points.astype(np.float32))
    return len(points) >= 25 and cv2.contourArea(hull) > 0.3 * image.size
