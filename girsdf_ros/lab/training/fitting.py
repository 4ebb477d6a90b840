"""The loop that trains any of the networks, with a checkpoint after every epoch."""

import io
import math
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
import torch
from torch import Tensor, nn

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.progress import with_progress

Batch = tuple[Tensor, Tensor]
Curves = list[dict[str, float]]
"""A row for each epoch."""
WARM_UP = 0.03
"""The share of the steps over which the learning rate rises."""
MAX_GRADIENT_NORM = 10.0


@dataclass(frozen=True)
class Recipe:
    epochs: int = 10
    seed: int = 0
    backbone: str = "small"
    device: str = "auto"

    def torch_device(self) -> torch.device:
        if self.device == "cuda" and not torch.cuda.is_available():
            raise UserError("CUDA was asked for but PyTorch finds none; use --device cpu.")
        return torch.device("cuda" if self.device != "cpu" and torch.cuda.is_available() else "cpu")


class Task(Protocol):
    network: nn.Module
    key: str
    """Identifies the data and options. A checkpoint is resumed only if it has the same key."""
    held_out: Iterable[Batch]

    def optimiser(self) -> torch.optim.Optimizer: ...

    def begin(self, epoch: int) -> Collection[Batch]:
        """Puts the network into training mode, and gives the epoch's batches."""

    def loss(self, inputs: Tensor, truth: Tensor) -> dict[str, Tensor]:
        """The terms of the loss, by name."""


def use_threads(count: int | None) -> None:
    """None means one thread for each core."""
    torch.set_num_threads(count or len(os.sched_getaffinity(0)))


@contextmanager
def workspace(out: Path) -> Iterator[tuple[Path, Path]]:
    """Yields the checkpoint's path and a folder for prepared inputs. Success deletes both."""
    folder = out.with_suffix(".training")
    checkpoint, inputs = folder / "checkpoint.pt", folder / "inputs"
    yield checkpoint, inputs
    for file in (checkpoint, *inputs.glob("*.npz")):
        file.unlink()
    for emptied in (inputs, folder):
        with suppress(OSError):
            emptied.rmdir()


def fit(task: Task, recipe: Recipe, checkpoint: Path, tell: Callable[[str], None]) -> Curves:
    device = recipe.torch_device()
    network = task.network.to(device)
    optimiser = task.optimiser()
    peaks = [group["lr"] for group in optimiser.param_groups]
    curves = _resume(checkpoint, task, optimiser)
    if curves:
        tell(f"Resuming after epoch {len(curves)}, from {checkpoint}")

    for epoch in range(len(curves), recipe.epochs):
        title, batches, terms = f"Epoch {epoch + 1}/{recipe.epochs}", task.begin(epoch), []
        started, network_s = time.perf_counter(), 0.0
        for step, (inputs, truth) in enumerate(with_progress(batches, title, len(batches))):
            loaded = time.perf_counter()
            rate = learning_rate((epoch + (step + 0.5) / len(batches)) / recipe.epochs)
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            loss = task.loss(inputs.to(device), truth.to(device))
            optimiser.zero_grad()
            torch.stack(list(loss.values())).sum().backward()
            nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM, foreach=True)
            optimiser.step()
            terms.append({name: term.item() for name, term in loss.items()})
            network_s += time.perf_counter() - loaded
        loading_s = time.perf_counter() - started - network_s

        network.eval()
        with torch.no_grad():
            scored = [task.loss(x.to(device), truth.to(device)) for x, truth in task.held_out]
        held_out = [{name: term.item() for name, term in loss.items()} for loss in scored]
        row = {"epoch": epoch + 1, **_means("", terms), **_means("held_out_", held_out)}
        if not math.isfinite(row["loss"]):
            raise UserError(f"The loss became infinite in epoch {epoch + 1}; try another --seed.")
        curves.append(row | {"network_s": network_s, "loading_s": loading_s})
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        # PyTorch's own writer does not say that the disk is full.
        torch.save(state | {"key": task.key, "curves": curves}, saved := io.BytesIO())
        with whole_or_nothing(checkpoint) as draft:
            draft.write_bytes(saved.getbuffer())
        check = f", held out {row['held_out_loss']:.3f}" if held_out else ""
        tell(f"{title}: loss {row['loss']:.3f}{check} ({time.perf_counter() - started:.0f} s)")
    network.cpu().eval()
    return curves


def learning_rate(progress: float) -> float:
    """As a share of the peak rate: a linear warm-up, then cosine decay."""
    return min(progress / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * progress))


def _means(prefix: str, terms: list[dict[str, float]]) -> dict[str, float]:
    means = {f"{prefix}{name}": float(mean) for name, mean in pd.DataFrame(terms).mean().items()}
    return {f"{prefix}loss": sum(means.values()), **means} if means else {}


def _resume(checkpoint: Path, task: Task, optimiser: torch.optim.Optimizer) -> Curves:
    if not checkpoint.exists():
        return []
    try:
        state: dict[str, Any] = torch.load(checkpoint, "cpu", weights_only=True)
        if state["key"] != task.key:
            raise UserError(
                f"{checkpoint} is of a training with other data or options; give the same ones to "
                "resume it, delete it to start afresh, or choose another --out."
            )
        task.network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        return list(state["curves"])
    except UserError:
        raise
    except Exception as error:  # Damaged bytes make PyTorch raise nearly anything.
        raise UserError(f"{checkpoint} is not a usable checkpoint; delete it.") from error
