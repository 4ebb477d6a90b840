"""Sparse optical flow, shared by head motion and object tracking."""

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.records import Floats, Pixels

LARGEST_MISMATCH = 18.0
"""Mean grey-level difference beyond which a patch has been covered, not moved."""


def grey(image: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), dtype=np.uint8)


def follow_points(
    earlier: Pixels, later: Pixels, points: Floats, guess: Floats, window: int, levels: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Where `points` of the earlier grey image are in the later one, and which were found."""
    if not len(points):
        return points, np.empty(0, dtype=bool)
    moved, status, mismatch = cv2.calcOpticalFlowPyrLK(
        earlier,
        later,
        points.astype(np.float32),
        guess.astype(np.float32),
        winSize=(window, window),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    found = (status.ravel() == 1) & (mismatch.ravel() < LARGEST_MISMATCH)
    return moved.reshape(-1, 2).astype(float), found
