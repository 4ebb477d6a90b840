from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError, check_choice
from girsdf_ros.core.files.paths import expanded

NETWORKS = ("gaze-yolo", "lstm", "gru")
BACKBONES = ("small", "large")
SPLITS = ("auto", "subject", "trial")


def train(
    context: typer.Context,
    sources: Annotated[list[str], typer.Argument(help="Labelled recordings, or folders of them")],
    out: Annotated[Path, typer.Option(help="The model's file, an .onnx")],
    network: Annotated[
        str, typer.Option(metavar="|".join(NETWORKS), help="What to train")
    ] = "gaze-yolo",
    model: Annotated[
        str | None, typer.Option(help="For lstm and gru: the trained Gaze-YOLO that feeds them")
    ] = None,
    backbone: Annotated[
        str,
        typer.Option(metavar="|".join(BACKBONES), help="large needs a GPU, to train and to run"),
    ] = "small",
    split: Annotated[
        str,
        typer.Option(
            metavar="|".join(SPLITS),
            help="What to hold out; auto is by subject if there are several",
        ),
    ] = "auto",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the trials")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Decides all that is random")] = 0,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, help="[default: one a core]")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model at --out")
    ] = False,
    device: options.Device = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Train Gaze-YOLO, or a fusion network for it. Run it again to resume."""
    from girsdf_ros.lab.dataset.cases import read_cases, refuse_copies
    from girsdf_ros.lab.training.curves import curve_files, write_curves
    from girsdf_ros.lab.training.selection import check_labels, hold_out
    from girsdf_ros.sources.recordings import find_recordings

    check_choice("--network", network, NETWORKS)
    check_choice("--backbone", backbone, BACKBONES)
    check_choice("--split", split, SPLITS)
    if not all(find_spec(package) for package in ("torch", "torchvision", "timm")):
        raise UserError("Training needs PyTorch and timm; in the checkout, pip install '.[train]'.")
    if out.suffix != ".onnx" or out.is_dir():
        raise UserError(f"--out {out} should name the model's file, such as table.onnx.")
    taken = next((path for path in (out, *curve_files(out)) if path.exists()), None)
    if taken and not overwrite:
        raise UserError(f"{taken} exists; choose another --out, or add --overwrite.")
    if model and network == "gaze-yolo":
        raise UserError("--model is for training an LSTM or GRU; add --network, or leave it out.")
    settings = load_settings(options.overrides(context), config)
    settings = replace(settings, fusion=replace(settings.fusion, fusion="hmm"))
    if network != "gaze-yolo":
        _check_detector(settings, network, out)

    recordings = [recording for source in sources for recording in find_recordings(source)]
    check_labels(recordings)
    refuse_copies(recordings)
    training, held_out = hold_out(read_cases(recordings), split)
    subjects = ", ".join(sorted({case.subject for case in held_out}))
    typer.echo(f"Learning from {len(training)} trials; holding out {len(held_out)}, of {subjects}")

    from girsdf_ros.lab.training.detector import train_gaze_yolo
    from girsdf_ros.lab.training.fitting import Recipe, use_threads
    from girsdf_ros.lab.training.recurrent import check_classes, train_recurrent
    from girsdf_ros.lab.training.scoring import SCORED_FROM_S, ap50, detector_outputs, frames_right

    use_threads(threads)
    recipe = Recipe(epochs, seed, backbone, settings.gaze_yolo.device)
    typer.echo(f"Training on {recipe.torch_device()}")
    fusers = {"HMM": "hmm", "no fusion": "none"}
    if network == "gaze-yolo":
        write_curves(train_gaze_yolo(training, held_out, out, settings, recipe, typer.echo), out)
        settings = replace(
            settings,
            gaze_map=replace(settings.gaze_map, size=settings.eye_tracker.image_size),
            gaze_yolo=replace(settings.gaze_yolo, model=str(out), targets=""),
        )
        outputs = detector_outputs(held_out, settings)
    else:
        check_classes([*training, *held_out], settings)
        outputs = detector_outputs([*training, *held_out], settings)
        curves = train_recurrent(
            network, training, held_out, outputs, out, settings, recipe, typer.echo
        )
        write_curves(curves, out)
        fusers = {network.upper(): str(out), **fusers}

    typer.echo(f"Wrote {out}, {' and '.join(map(str, curve_files(out)))}")
    note = " (simulated)" * any(case.simulated for case in held_out)
    typer.echo(f"Held-out AP50: {ap50(held_out, outputs):.1%}{note}")
    for name, fusion in fusers.items():
        right = frames_right(held_out, outputs, replace(settings.fusion, fusion=fusion))
        typer.echo(f"Held-out frames right from {SCORED_FROM_S} s, {name}: {right:.1%}{note}")


def _check_detector(settings: Settings, network: str, out: Path) -> None:
    from girsdf_ros.intention.model_settings import fit_to_models
    from girsdf_ros.intention.scorers import SCORERS

    model = settings.gaze_yolo.model
    if model in SCORERS:
        raise UserError(f"The {network.upper()} learns from a trained Gaze-YOLO; give its --model.")
    if expanded(model).resolve() == out.resolve():
        raise UserError(f"{out} is the detector itself; choose another --out.")
    fit_to_models(settings)
