"""Checks head motion against the whole picture.

Optical flow only searches nearby. After a turn that it cannot follow it fails, or it matches each
object to an identical neighbour and reports a still head. So the estimate is compared with every
other shift of a thumbnail, by normalised cross-correlation.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import Floats, Pixels

THUMBNAIL_PX = 48
NEAR_PX = 2
"""A shift within this many thumbnail pixels of the estimate counts as the same motion."""
LEAST_OVERLAP = 0.25
"""The share of each picture's detail that a shift must keep in view to be considered."""
NOISE = 0.1
"""Variance added to every pixel, so that a blank picture matches only another blank one."""
WORST_MISMATCH = 0.5
SAMPLING = 0.1
"""Mismatch that the thumbnail's coarse pixels can cause by themselves."""
CLEAR_LEAD = 2.0
"""An estimate is unambiguous if every other shift matches this many times worse."""

Detail = NDArray[np.float32]


def detail_of(grey: Pixels) -> Detail:
    """A thumbnail without its shading, which would match at any shift."""
    size = fit_size(grey.shape[1], grey.shape[0], THUMBNAIL_PX)
    while max(grey.shape) > 2 * THUMBNAIL_PX:
        grey = np.asarray(cv2.pyrDown(grey), np.uint8)
    small = cv2.resize(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8), size)
    return np.asarray(small - cv2.GaussianBlur(small, (0, 0), 2.0), np.float32)


class Match:
    """How badly two thumbnails match: 0 if they are alike, and about 1 if they are unrelated."""

    def __init__(
        self, earlier: Detail, later: Detail, homography: Floats, size: tuple[int, int]
    ) -> None:
        """`homography` is the estimated motion, in the pixels of an image of `size`."""
        scale = np.array([later.shape[1] / size[0], later.shape[0] / size[1], 1.0])
        motion = homography * scale[:, None] / scale
        self._earlier = cv2.warpPerspective(earlier, motion, later.shape[::-1])
        self._later = later

    def is_plausible(self) -> bool:
        """Whether the estimate fits, and no other shift fits clearly better."""
        own = self._at_estimate()
        return own < SAMPLING or own < min(WORST_MISMATCH, self._at_best_other_shift() + SAMPLING)

    def is_unambiguous(self) -> bool:
        """Whether the estimate alone fits. In a row of identical objects, others may fit too."""
        return CLEAR_LEAD * self._at_estimate() + SAMPLING < self._at_best_other_shift()

    def _at_estimate(self) -> float:
        a, b = self._earlier, self._later * (self._earlier != 0)
        noise = NOISE * b.size
        both, of_a, of_b = (float(np.vdot(x, y)) + noise for x, y in ((a, b), (a, a), (b, b)))
        return 1 - both / math.sqrt(of_a * of_b)

    def _at_best_other_shift(self) -> float:
        height, width = self._later.shape

        def spectrum(image: NDArray[np.generic]) -> NDArray[np.float32]:
            padded = np.zeros((2 * height, 2 * width), np.float32)
            padded[:height, :width] = image
            return np.asarray(cv2.dft(padded), np.float32)

        def correlation(a: NDArray[np.generic], b: NDArray[np.generic]) -> Floats:
            product = cv2.mulSpectrums(spectrum(a), spectrum(b), 0, conjB=True)
            return np.fft.fftshift(cv2.idft(product, flags=cv2.DFT_SCALE)).astype(float)

        a, b = self._earlier, self._later
        of_a, of_b = correlation(a * a, np.ones_like(b)), correlation(a != 0, b * b)
        shared = (of_a > LEAST_OVERLAP * np.vdot(a, a)) & (of_b > LEAST_OVERLAP * np.vdot(b, b))
        shared[height - NEAR_PX : height + NEAR_PX + 1, width - NEAR_PX : width + NEAR_PX + 1] = 0
        noise = NOISE * b.size
        likeness = correlation(a, b)[shared] / np.sqrt(
            (of_a + noise)[shared] * (of_b + noise)[shared]
        )
        return float(1 - likeness.max(initial=0.0))
