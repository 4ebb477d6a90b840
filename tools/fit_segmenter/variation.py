"""Varies a picture as scene cameras, lighting and viewpoints do."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.fit_segmenter.network import SIDE


def varied(
    image: Tensor, ids: Tensor, zoom: float, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Moved, mirrored and enlarged by about `zoom`; then recoloured, blurred and made noisy."""
    scale, angle = np.exp(rng.uniform(-0.2, 0.2)) / zoom, rng.uniform(-0.15, 0.15)
    cos, sin, mirror = scale * np.cos(angle), scale * np.sin(angle), rng.choice([-1, 1])
    x, y = rng.uniform(-0.2, 0.2, 2)
    motion = torch.tensor([[[mirror * cos, -sin, x], [mirror * sin, cos, y]]]).float()
    grid = functional.affine_grid(motion, [1, 3, SIDE, SIDE], align_corners=False)
    border = rng.uniform(0, 130)
    image = functional.grid_sample(image[None] - border, grid, align_corners=False) + border
    ids = functional.grid_sample(ids[None, None].float(), grid, "nearest", align_corners=False)

    # Hues are turned about the grey axis, so that no object can be learnt by its colour.
    grey, turn = image.mean(1, keepdim=True), rng.uniform(-np.pi, np.pi) * (rng.random() < 0.6)
    across = (image.roll(1, 1) - image.roll(-1, 1)) / 3**0.5
    image = grey + rng.uniform(0.45, 1.1) * (np.cos(turn) * (image - grey) + np.sin(turn) * across)
    image = (image / 255).clamp(0, 1) ** np.exp(rng.uniform(-0.45, 0.25))
    image *= torch.tensor(rng.uniform(0.75, 1.15) * rng.uniform(0.92, 1.08, (3, 1, 1))).float()
    image += rng.uniform(0, 0.08) + rng.uniform(0, 0.015) * torch.randn_like(grey)
    side = int(rng.choice([416, 416, 340, 260]))
    image = functional.interpolate(image, side, mode="bilinear", antialias=True)
    image = functional.interpolate(image, SIDE, mode="bicubic")
    return (255 * image[0].clamp(0, 1)).byte(), ids[0, 0].byte()
