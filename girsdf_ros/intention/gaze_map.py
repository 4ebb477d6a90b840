"""Eq. 2-3: the sum of a Gaussian at each aligned gaze sample.

A Gaussian is the product of one along x and one along y, so the whole sum is one matrix product.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.config.settings import GazeMapSettings
from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.records import AlignedGaze, Floats, GazeMap, Pixels

REACH = 4.5
"""In sigmas. Further out, a full peak adds a hundredth of a grey level."""


class GazeMapper:
    def __init__(self, settings: GazeMapSettings) -> None:
        self._settings = settings

    def step(self, aligned: AlignedGaze) -> GazeMap:
        return GazeMap(aligned, partial(self._draw, aligned), self._settings.sigma_deg)

    def _draw(self, aligned: AlignedGaze) -> Pixels:
        info = aligned.info
        width, height = fit_size(info.width, info.height, self._settings.size)
        image = np.zeros((height, width), np.uint8)
        xy = aligned.gaze.tracked().xy
        if len(xy):
            sigma = info.pixels(self._settings.sigma_deg)
            # The gain (the paper's w1) depends on the sample rate and not on this image, so
            # that only a full window of still gaze reaches 255.
            gain = 255 / (aligned.gaze_rate_hz * aligned.window_s)
            columns, along_x = _gaussians(xy[:, 0], sigma, info.width, width)
            rows, along_y = _gaussians(xy[:, 1], sigma, info.height, height)
            image[rows, columns] = np.minimum(gain * along_y.T @ along_x + 0.5, 255)
        return image


def _gaussians(
    centres: Floats, sigma: float, scene_size: int, map_size: int
) -> tuple[slice, NDArray[np.float32]]:
    """The map pixels in reach along one axis, and each sample's Gaussian over them."""
    positions = (np.arange(map_size) + 0.5) * (scene_size / map_size) - 0.5
    span = slice(
        *positions.searchsorted((centres.min() - REACH * sigma, centres.max() + REACH * sigma))
    )
    # Clipped, since arithmetic on the denormal numbers of the far tails is very slow.
    distance = ((positions[span] - centres[:, None]) / sigma).clip(-7, 7).astype(np.float32)
    return span, np.exp(-0.5 * distance * distance, dtype=np.float32)
