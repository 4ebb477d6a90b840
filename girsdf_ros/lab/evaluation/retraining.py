"""Trains each fold's networks as `girsdf train` does. Needs PyTorch."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path

from girsdf_ros.intention.model_card import GAZE_YOLO
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.evaluation.entries import Entry, Plan
from girsdf_ros.lab.training.fitting import Recipe, use_threads
from girsdf_ros.lab.training.recurrent import train_recurrent
from girsdf_ros.lab.training.scoring import detector_outputs
from girsdf_ros.lab.training.selection import by_recording, check_labels
from girsdf_ros.sources.recordings import open_recording


class Retraining:
    """Its methods return the trained network's path, and train nothing twice."""

    def __init__(
        self, cases: Sequence[Case], plan: Plan, scratch: Path, tell: Callable[[str], None]
    ) -> None:
        check_labels(map(open_recording, by_recording(cases)))
        self._load, self._scratch, self._tell = plan.load, scratch, tell
        self._recipe = Recipe(plan.epochs or Recipe.epochs, device=plan.load({}).gaze_yolo.device)
        self._files: dict[tuple[str, str, frozenset[Case]], Path] = {}
        # Folds run in turn, so only one fold's outputs for each model need be kept.
        models = len({entry.model for entry in plan.entries})
        self._outputs = lru_cache(models)(partial(detector_outputs, cases))

    def gaze_yolo(self, entry: Entry, cases: Sequence[Case]) -> str:
        from girsdf_ros.lab.training.detector import train_gaze_yolo

        if not (out := self._file(GAZE_YOLO, "", cases)).exists():
            use_threads(None)
            train_gaze_yolo(cases, [], out, entry.settings(self._load), self._recipe, self._tell)
        return str(out)

    def recurrent(self, entry: Entry, cases: Sequence[Case]) -> str:
        if not (out := self._file(entry.fusion, entry.model, cases)).exists():
            settings = Entry(entry.model, "none").settings(self._load)
            # On a network this small, more threads only wait for each other.
            use_threads(1)
            outputs = self._outputs(settings)
            train_recurrent(entry.fusion, cases, [], outputs, out, settings, self._recipe)
        return str(out)

    def _file(self, network: str, reads: str, cases: Sequence[Case]) -> Path:
        if (key := (network, reads, frozenset(cases))) not in self._files:
            self._files[key] = self._scratch / f"{network}-{len(self._files)}.onnx"
            self._tell(f"Training {network} on {len(cases)} trials")
        return self._files[key]
