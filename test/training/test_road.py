"""The whole road in miniature: simulate, label, train, train a fusion network, run."""

import pickle
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import torch

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.lab.dataset.cases import read_cases
from girsdf_ros.lab.training.detector import train_gaze_yolo
from girsdf_ros.lab.training.fitting import Recipe
from girsdf_ros.sources.recordings import find_recordings
from test.graph import girsdf, read_rows
from test.parsers.test_limits import Marks

SMALL = {"eye_tracker.image_size": 128, "gaze_alignment.window_s": 0.8, "gaze_map.sigma_deg": 3}


def succeeds(*arguments):
    done = girsdf(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_recordings_become_a_model_and_a_fusion_network_that_run(simulated, tmp_path):
    data = shutil.copytree(simulated, tmp_path / "data")
    model, lstm = tmp_path / "out" / "table.onnx", tmp_path / "out" / "lstm.onnx"
    # An intention-free trial names no object, so it suits whatever ids the detector gives.
    recording = min(path.parent for path in data.glob("*/trials.csv") if "none" in path.read_text())
    (recording / "objects.csv").unlink()
    refused = girsdf("train", data, "--out", model)
    assert f"{recording}: it has no boxes" in refused.stderr
    assert not model.parent.exists()

    succeeds("label", recording)
    small = [part for name, value in SMALL.items() for part in ("--set", f"{name}={value}")]
    said = succeeds("train", data, "--out", model, "--epochs", 4, "--threads", 1, *small)
    assert "holding out 4, of sim3-s0" in said
    assert "Held-out AP50" in said
    assert said.count("% (simulated)") == 3
    curves = pd.read_csv(model.with_suffix(".curves.csv"))
    assert curves.epoch.tolist() == [1, 2, 3, 4]
    assert curves.loss[2] < 0.8 * curves.loss[0]

    fusion = "--network", "lstm", "--model", model, "--epochs", 2, "--threads", 1
    assert "0.8 s, LSTM" in succeeds("train", data, "--out", lstm, *fusion)
    assert {path.name for path in model.parent.iterdir()} == {
        f"{name}.{end}"
        for name in ("table", "lstm")
        for end in ("onnx", "curves.csv", "curves.png")
    }

    succeeds("run", recording, "--out", tmp_path / "run.csv", "--model", model, "--fusion", lstm)
    assert len(read_rows(tmp_path / "run.csv")) == 90

    before = model.read_bytes()
    assert "--overwrite" in girsdf("train", data, "--out", model).stderr
    assert model.read_bytes() == before


@pytest.fixture
def train(simulated):
    torch.set_num_threads(1)
    cases, settings = read_cases(find_recordings(simulated))[:1], load_settings(SMALL)
    return lambda out, seed=0, tell=print: train_gaze_yolo(
        cases, [], out, settings, Recipe(epochs=2, seed=seed, device="cpu"), tell
    )


def interrupt(_):
    raise KeyboardInterrupt


def test_a_resumed_training_gives_the_model_of_an_unbroken_one(train, tmp_path):
    whole, broken = tmp_path / "whole.onnx", tmp_path / "broken.onnx"
    train(whole)
    with pytest.raises(KeyboardInterrupt):
        train(broken, tell=interrupt)
    assert not broken.exists()
    with pytest.raises(UserError, match="other data or options"):
        train(broken, seed=1)
    said = []
    train(broken, tell=said.append)
    assert said[0].startswith("Resuming after epoch 1")
    assert broken.read_bytes() == whole.read_bytes()


def test_a_checkpoint_that_holds_more_than_tensors_is_refused(train, tmp_path):
    (tmp_path / "model.training").mkdir()
    state = {"key": Marks(tmp_path / "marker")}
    (tmp_path / "model.training" / "checkpoint.pt").write_bytes(pickle.dumps(state, protocol=2))
    with pytest.raises(UserError, match="not a usable checkpoint"):
        train(tmp_path / "model.onnx")
    assert not (tmp_path / "marker").exists()


def test_running_a_trained_model_loads_no_pytorch(simulated, tmp_path):
    run = "run", min(simulated.iterdir()), "--model", "gaze-yolo-demo", "--out", tmp_path / "a.csv"
    command = [sys.executable, "-X", "importtime", "-m", "girsdf_ros", *run]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " onnxruntime\n" in imported
    assert " torch\n" not in imported
