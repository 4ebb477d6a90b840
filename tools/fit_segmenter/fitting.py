"""Fits the adapter: one mask for each point, and a score for how likely that mask is right."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parametrize

from girsdf_ros.core.progress import with_progress
from tools.fit_segmenter import network
from tools.fit_segmenter.piles import NOTHING

BATCH, ON_NOTHING = 16, 0.14
"""Prompts in a step, each on another picture; and the share on the table, a wall or a card."""
Rng = np.random.Generator
Source = tuple[Sequence[Path], float]
"""Prepared pictures, and their share of the prompts."""


def fit(
    sources: Sequence[Source], steps: int, rate: float, start: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """`start` is an adapter to go on from, or empty."""
    torch.manual_seed(0)
    model, rng = network.load_sam(), np.random.default_rng(len(start))
    adapter = network.adapt(model)
    for name, tensor in start.items():
        adapter[name].data.copy_(tensor)
    optimiser = torch.optim.AdamW(adapter.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.08)
    shares = np.array([share for _, share in sources])
    for _ in with_progress(range(steps), "Fitting", steps):
        chosen = rng.choice(len(sources), BATCH, p=shares / shares.sum())
        examples = [_example(sources[number][0], rng) for number in chosen.tolist()]
        optimiser.zero_grad()
        _loss(model, *map(torch.cat, zip(*examples, strict=True))).backward()
        torch.nn.utils.clip_grad_norm_(adapter.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: tensor.detach().half() for name, tensor in adapter.items()}


def _example(files: Sequence[Path], rng: Rng) -> tuple[Tensor, ...]:
    """A picture's features, a point in it, and the mask that this should give."""
    while True:
        *features, ids = torch.load(files[int(rng.integers(len(files)))], mmap=True)
        areas = np.bincount(ids.numpy()[2::4, 2::4].ravel(), minlength=NOTHING + 1)
        odds = (areas >= 5) * np.sqrt(areas.clip(max=150)) * (np.arange(len(areas)) > NOTHING)
        # Crowded pictures are the hard ones, so they are kept more often.
        if rng.random() < np.count_nonzero(odds) / 6:
            break
    on_nothing = areas[NOTHING] > 100 and rng.random() < ON_NOTHING
    chosen = NOTHING if on_nothing else int(rng.choice(len(odds), p=odds / odds.sum()))
    mask = functional.avg_pool2d((ids[None] == chosen).float(), 4)
    # Looks gather well inside an object.
    weights = mask**4 * functional.avg_pool2d(mask, 5, 1, 2) ** 3
    if on_nothing:
        # Bare table is hardest next to objects, and where its features stand out, as on a card.
        near = functional.max_pool2d((ids[None, 2::4, 2::4] > NOTHING).float(), 13, 1, 6)
        detail = (features[0][0, :, 1:, 1:] - features[0][0, :, :-1, :-1]).float().square().sum(0)
        weights *= (0.1 + near) * functional.pad(detail, (1, 0, 1, 0)).sqrt()
    row, column = divmod(int(torch.multinomial(weights.flatten() + 1e-12, 1)), mask.shape[-1])
    point = (torch.tensor([[[column, row]]]) + torch.rand(2)) / mask.shape[-1]
    return *(part.float() for part in features), point, mask * (not on_nothing)


def _loss(
    model: Any, fine: Tensor, middle: Tensor, coarse: Tensor, points: Tensor, wanted: Tensor
) -> Tensor:
    with parametrize.cached():
        masks, scores = network.decode(model, fine, middle, coarse, points)
    chances, area = masks.sigmoid(), wanted.sum((1, 2))
    dice = 1 - (2 * (chances * wanted).sum((1, 2)) + 1) / (chances.sum((1, 2)) + area + 1)
    entropy = functional.binary_cross_entropy_with_logits(masks, wanted, reduction="none")
    # Where nothing is wanted, the score must say so, and the mask matters little.
    shape = (dice + entropy.sum((1, 2)) / (area + 600)).where(area > 0, entropy.mean((1, 2)))
    found = masks > 0
    shared = (found * wanted).sum((1, 2))
    overlap = shared / (found.sum((1, 2)) + area - shared + 1e-3)
    is_right = ((overlap - 0.5) / 0.3).clamp(0, 1)
    return shape.mean() + 0.5 * functional.binary_cross_entropy(0.002 + 0.996 * scores, is_right)
