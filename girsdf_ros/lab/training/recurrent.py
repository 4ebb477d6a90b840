"""Trains the LSTM and the GRU (GIRSDF II-D) on a Gaze-YOLO's outputs."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Action, SceneObject
from girsdf_ros.intention.fusion.recurrent import STEPS, ScoreWindow
from girsdf_ros.intention.labels import plain
from girsdf_ros.intention.model_card import open_gaze_yolo
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.training.export import export
from girsdf_ros.lab.training.fitting import Batch, Curves, Recipe, fit, workspace
from girsdf_ros.lab.training.scoring import Outputs
from girsdf_ros.lab.training.selection import SETTLED_S

HIDDEN_SIZE = 128
BATCH_SIZE, MIN_STEPS, LEARNING_RATE = 64, 20, 5e-3


class Recurrent(nn.Module):
    """From a window of state probabilities to the logits of the present state."""

    def __init__(self, kind: str, states: int) -> None:
        super().__init__()
        self.memory = {"lstm": nn.LSTM, "gru": nn.GRU}[kind](states, HIDDEN_SIZE, batch_first=True)
        self.output = nn.Linear(HIDDEN_SIZE, states)

    def forward(self, windows: Tensor) -> Tensor:
        return self.output(self.memory(windows)[0][:, -1])


def train_recurrent(
    kind: str,
    training: Sequence[Case],
    held_out: Sequence[Case],
    outputs: Mapping[Path, Outputs],
    out: Path,
    settings: Settings,
    recipe: Recipe,
    tell: Callable[[str], None] = lambda _: None,
) -> Curves:
    """Writes an `lstm` or `gru` to `out`. `outputs` are `detector_outputs` that cover these
    trials, so one pass of the detector serves many trainings. `held_out` may be empty."""
    check_classes([*training, *held_out], settings)
    card = replace(open_gaze_yolo(settings.gaze_yolo.model, "cpu")[1], network=kind, credit="")
    states = 2 * len(card.classes) + 1
    data, others = (_windows(cases, outputs, card.classes) for cases in (training, held_out))
    if not len(data[0]):
        raise UserError(f"No trial has gaze later than {SETTLED_S} s in; record longer trials.")
    torch.manual_seed(recipe.seed)
    task = RecurrentTask(Recurrent(kind, states), recipe, data, others)
    with workspace(out) as (checkpoint, _):
        curves = fit(task, recipe, checkpoint, tell)
        export(nn.Sequential(task.network, nn.Softmax(1)), torch.zeros(1, STEPS, states), card, out)
    return curves


def check_classes(cases: Iterable[Case], settings: Settings) -> None:
    classes = open_gaze_yolo(settings.gaze_yolo.model, "cpu")[1].classes
    for case in cases:
        if case.label and plain(case.label) not in map(plain, classes):
            raise UserError(
                f"A trial of {case.path} is about {case.label!r}, which the detector does not "
                "know; train a Gaze-YOLO on these recordings first, and give it as --model."
            )


class RecurrentTask:
    def __init__(self, network: Recurrent, recipe: Recipe, data: Batch, held_out: Batch) -> None:
        self.network: nn.Module = network
        self.held_out: Iterable[Batch] = [held_out] if len(held_out[0]) else []
        digest = hashlib.sha256(b"".join(part.numpy().tobytes() for part in data)).hexdigest()
        self.key = repr((network, recipe.epochs, recipe.seed, digest))
        self._seed, self._data = recipe.seed, data

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), LEARNING_RATE)

    def begin(self, epoch: int) -> Collection[Batch]:
        self.network.train()
        rng, (windows, states) = np.random.default_rng((self._seed, epoch)), self._data
        classes, batches = windows.shape[2] // 2, []
        order = np.resize(rng.permutation(len(states)), max(len(states), MIN_STEPS * BATCH_SIZE))
        for rows in torch.from_numpy(order).split(BATCH_SIZE):
            # Smoothing over time is the same for every class. Shuffling the classes keeps the
            # network from concluding, after a few trials, that some object is never wanted.
            shuffle = torch.from_numpy(rng.permutation(classes))
            source = torch.cat([shuffle, shuffle + classes, torch.tensor([2 * classes])])
            batches.append((windows[rows][..., source], source.argsort()[states[rows]]))
        return batches

    def loss(self, inputs: Tensor, truth: Tensor) -> dict[str, Tensor]:
        return {"state": nn.functional.cross_entropy(self.network(inputs), truth)}


def _windows(
    cases: Sequence[Case], outputs: Mapping[Path, Outputs], classes: Sequence[str]
) -> Batch:
    windows, states, none = [], [], 2 * len(classes)
    for case in sorted(cases, key=lambda case: (case.path, case.trial.start)):
        trial, window, state = case.trial, ScoreWindow(classes), none
        if trial.action is not Action.NONE:
            state = [plain(label) for label in classes].index(plain(case.label))
            state += len(classes) * (trial.action is Action.GRASP)
        observed: Sequence[SceneObject] = ()
        for frame in outputs[case.path].frames:
            if trial.start <= (time := frame.info.time) < trial.end:
                # As in the fusion stage, the last observation is kept during a blink.
                observed = frame.objects if frame.gaze_fresh else observed
                latest = window.add(time, observed)
                if frame.gaze_fresh and time >= trial.start + SETTLED_S:
                    windows.append(latest)
                    states.append(state)
    inputs = np.array(windows, np.float32).reshape(-1, STEPS, none + 1)
    return torch.from_numpy(inputs), torch.tensor(states, dtype=torch.long)
