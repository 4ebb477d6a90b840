"""Gaze-YOLO's batches. Each depends only on the seed, the epoch and its number, so a resumed
training gets the same batches as one that was never interrupted."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from girsdf_ros.core.records import Action, Pixels
from girsdf_ros.intention.gaze_yolo.network import input_side
from girsdf_ros.intention.labels import plain
from girsdf_ros.intention.model_card import Card
from girsdf_ros.lab.training.augmentation import Augmenter, clipped, with_gaze_map
from girsdf_ros.lab.training.examples import Example

CROP = 0.5
"""A crop's side, as a share of the input's. It trains nearly as well, at a quarter of the cost."""
CROPS_PER_BATCH, PICTURES_PER_BATCH = 16, 4
"""On one thread, PyTorch uses its fast convolutions only for batches of 16 or more."""


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """One epoch: a crop of every example or, if `whole`, a quarter of them uncropped."""

    def __init__(
        self, examples: Sequence[Example], card: Card, seed: int, epoch: int, whole: bool
    ) -> None:
        self._examples, self._card, self._seed = examples, card, (seed, epoch)
        self._augment = Augmenter(examples)
        self._side = input_side(card.size if whole else max(128, round(CROP * card.size)))
        self._batch_size = PICTURES_PER_BATCH if whole else CROPS_PER_BATCH
        self._order = np.random.default_rng(self._seed).permutation(len(examples))

    def __len__(self) -> int:
        return -(-len(self._examples) // CROPS_PER_BATCH)

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng((*self._seed, 1, number))
        chosen = self._order.take(
            range(number * self._batch_size, (number + 1) * self._batch_size), mode="wrap"
        )
        items = [self._augment(self._examples[index], self._side, rng) for index in chosen.tolist()]
        return collate(items, self._card, self._side)


def unaugmented_batches(examples: Sequence[Example], card: Card) -> list[tuple[Tensor, Tensor]]:
    pictures = [example.picture() for example in examples]
    items = [(p, clipped(e, *p.shape[1::-1])) for p, e in zip(pictures, examples, strict=True)]
    starts = range(0, len(items), PICTURES_PER_BATCH)
    return [collate(items[start : start + PICTURES_PER_BATCH], card, card.size) for start in starts]


def collate(
    items: Sequence[tuple[Pixels, Example]], card: Card, size: int
) -> tuple[Tensor, Tensor]:
    """The inputs, and a row for each object, with the columns that loss.py names."""
    classes = {plain(label): index for index, label in enumerate(card.classes)}
    rows = []
    for number, (_, example) in enumerate(items):
        # Without gaze there is no target, whatever the trial asked for.
        known = example.action is not None or not len(example.gaze)
        for row, (box, label) in enumerate(zip(example.boxes, example.labels, strict=True)):
            viewed = row == example.target and len(example.gaze) > 0
            grasped = viewed and example.action is Action.GRASP
            rows.append([*box, number, classes[label], viewed, grasped, known])
    inputs = np.stack([with_gaze_map(picture, example, card, size) for picture, example in items])
    return torch.from_numpy(inputs), torch.from_numpy(np.array(rows, np.float32).reshape(-1, 9))
