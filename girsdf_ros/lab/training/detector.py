"""Trains Gaze-YOLO on labelled trials."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.intention.gaze_yolo.network import input_side
from girsdf_ros.intention.model_card import GAZE_YOLO, Card
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.training.batches import Batches, unaugmented_batches
from girsdf_ros.lab.training.examples import Example, input_key, prepare
from girsdf_ros.lab.training.export import export
from girsdf_ros.lab.training.fitting import Batch, Curves, Recipe, fit, workspace
from girsdf_ros.lab.training.gaze_yolo import Decoded, GazeYolo
from girsdf_ros.lab.training.loss import loss_terms
from girsdf_ros.lab.training.selection import by_recording, class_names

LEARNING_RATE, BACKBONE_RATE, WEIGHT_DECAY = 3e-3, 1e-3, 0.03
WHOLE_PICTURES = 0.15
"""This share of the epochs, the last ones, train on whole pictures, as the graph will see them."""
HELD_OUT_EXAMPLES = 100
"""About how many the loss curves use. The final figures come from every held-out frame."""
GPU_LOADERS = 4


def train_gaze_yolo(
    training: Sequence[Case],
    held_out: Sequence[Case],
    out: Path,
    settings: Settings,
    recipe: Recipe,
    tell: Callable[[str], None] = lambda _: None,
) -> Curves:
    """Writes the model to `out`. `held_out` is only for the curves, and may be empty."""
    size, window_s = settings.eye_tracker.image_size, settings.gaze_alignment.window_s
    classes = class_names([*training, *held_out])
    torch.manual_seed(recipe.seed)
    network = GazeYolo(len(classes), recipe.backbone)
    card = Card(GAZE_YOLO, classes, size, settings.gaze_map.sigma_deg, window_s, network.credit)
    inputs = [input_key(*job, settings) for job in by_recording(training).items()]
    key = repr((card, replace(recipe, device=""), inputs))
    with workspace(out) as (checkpoint, folder):
        examples, others = (prepare(cases, settings, folder) for cases in (training, held_out))
        task = DetectorTask(network, card, recipe, key, examples, others)
        curves = fit(task, recipe, checkpoint, tell)
        export_gaze_yolo(network, card, out)
    return curves


def export_gaze_yolo(network: GazeYolo, card: Card, out: Path) -> None:
    side = input_side(card.size)
    export(Decoded(network), torch.zeros(1, side, side, 4, dtype=torch.uint8), card, out)


class DetectorTask:
    def __init__(
        self,
        network: GazeYolo,
        card: Card,
        recipe: Recipe,
        key: str,
        examples: Sequence[Example],
        held_out: Sequence[Example],
    ) -> None:
        self.network: nn.Module = network.to(memory_format=torch.channels_last)
        self.key, self._card, self._recipe, self._examples = key, card, recipe, examples
        every = max(1, len(held_out) // HELD_OUT_EXAMPLES)
        self.held_out: Iterable[Batch] = unaugmented_batches(held_out[::every], card)
        self._on_gpu = recipe.torch_device().type == "cuda"

    def optimiser(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weights in self.network.named_parameters():
            rate = BACKBONE_RATE if name.startswith("backbone") else LEARNING_RATE
            groups.setdefault((rate, WEIGHT_DECAY * (weights.ndim > 1)), []).append(weights)
        options = [{"params": p, "lr": lr, "weight_decay": wd} for (lr, wd), p in groups.items()]
        return torch.optim.AdamW(options, betas=(0.9, 0.99), fused=True)

    def begin(self, epoch: int) -> Collection[Batch]:
        recipe = self._recipe
        whole = epoch > 0 and epoch + 1 > (1 - WHOLE_PICTURES) * recipe.epochs
        # Batches of whole pictures are too small for batch statistics, so batch norm is frozen.
        self.network.train(not whole)
        batches = Batches(self._examples, self._card, recipe.seed, epoch, whole)
        loader = DataLoader(batches, batch_size=None, num_workers=GPU_LOADERS * self._on_gpu)
        return cast(Collection[Batch], loader)

    def loss(self, inputs: Tensor, truth: Tensor) -> dict[str, Tensor]:
        return loss_terms(self.network(inputs), truth)
