"""With its telemetry on, ONNX Runtime writes a device id under HOME as soon as it is imported."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from test.namespace import in_a_network_of_its_own

ROOT = Path(__file__).parents[2]
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def files_left_by(code, home, **variables):
    # Nothing else is passed on, since libraries also keep quiet where they detect CI.
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    command = [*in_a_network_of_its_own(), sys.executable, "-c", code]
    subprocess.run(command, cwd=ROOT, env=kept | variables | {"HOME": str(home)}, check=True)
    return [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "entry_point",
    [
        "girsdf_ros.api",
        "girsdf_ros.cli.main",
        "girsdf_ros.nodes.graph",
        "girsdf_ros.nodes.bringup.process",
        "test.conftest",
        "girsdf_ros.core.networks.building",
    ],
)
def test_no_entry_point_leaves_a_device_id(tmp_path, entry_point):
    assert files_left_by(f"import {entry_point}, onnxruntime", tmp_path) == []


def test_a_model_runs_without_telemetry_whatever_the_shell_has_set(tmp_path):
    code = """
from girsdf_ros import api
assert next(api.run("demo", model="gaze-yolo-demo", device="cpu"))
from huggingface_hub import constants
assert constants.HF_HUB_DISABLE_TELEMETRY
"""
    assert files_left_by(code, tmp_path, **dict.fromkeys(SWITCHES, "0")) == []


def test_no_script_loads_onnx_runtime_ahead_of_the_package():
    scripts = [p for name in ("examples", "launch", "tools") for p in (ROOT / name).rglob("*.py")]
    assert scripts
    assert [path for path in scripts if "onnxruntime" in path.read_text()] == []
