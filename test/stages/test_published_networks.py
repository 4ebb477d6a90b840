import json
import os
import resource
import shutil
import subprocess
import sys
import time
from functools import partial

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from safetensors.numpy import load_file

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.networks import published
from girsdf_ros.core.networks.building import _rounded
from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.intention.objects.detectors.detr import DETR
from girsdf_ros.intention.outlines.segmenter import DECODER

GRAPHS = sorted(DETR.graph_file.parent.glob("*.onnx"))
FIRST_USE = """
import logging, sys
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.objects.detectors.detr import DETR
try:
    DETR.open("cpu")
except UserError as error:
    sys.exit(str(error))
assert not logging.root.handlers
assert not {"torch", "transformers"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def weights():
    recipe = json.loads(DETR.recipe_file.read_text())
    return weights_file(recipe["repository"], recipe["revision"])


@pytest.fixture
def first_use(tmp_path, weights):
    """Starts a process whose cache is empty, though the weights are downloaded."""
    places = {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_CACHE": str(weights.parents[3])}
    command = [sys.executable, "-B", "-c", FIRST_USE]
    return partial(
        subprocess.Popen, command, env=os.environ | places, stderr=subprocess.PIPE, text=True
    )


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """The built network, in a cache of the test's own."""
    usual = DETR.built()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "girsdf").mkdir()
    shutil.copy(usual, tmp_path / "girsdf")
    return DETR.built()


@pytest.mark.parametrize("path", GRAPHS, ids=lambda path: path.stem)
def test_a_committed_graph_has_too_few_numbers_to_hold_weights_in_any_form(path):
    model = onnx.load(path)
    attributes = [a for node in model.graph.node for a in node.attribute]
    assert not [*model.functions, *model.graph.sparse_initializer]
    assert not any(a.HasField("g") or a.floats for a in attributes)
    tensors = [*model.graph.initializer, *(a.t for a in attributes if a.HasField("t"))]
    numbers = {n for tensor in tensors for n in numpy_helper.to_array(tensor).ravel().tolist()}
    # DETR has 64 frequencies for its position code, ImageNet's statistics, and some sizes.
    assert len(numbers) < 120


def test_every_weight_of_detr_is_an_input_of_its_committed_graph(weights):
    tensors = load_file(weights)
    image, *inputs = (tensor.name for tensor in onnx.load(DETR.graph_file).graph.input)
    assert image == "image"
    # Weights that are equal share one input.
    expected = {w.tobytes() for w in tensors.values() if w.dtype.kind == "f"}
    assert len(inputs) == len(expected) == len(expected & {tensors[n].tobytes() for n in inputs})


def test_the_backbone_and_feed_forward_layers_are_int8_and_no_sum_can_overflow_32_bits():
    graph = onnx.load(DETR.built()).graph
    kinds = [node.op_type for node in graph.node]
    assert [kinds.count(k) for k in ("QLinearConv", "QLinearAdd", "MatMulInteger")] == [53, 16, 24]
    assert kinds.count("QuantizeLinear") == kinds.count("DequantizeLinear") == 1
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "QLinearConv":
            kernel, bias = (numpy_helper.to_array(stored[node.input[i]]) for i in (3, 8))
            products = 255 * np.abs(kernel).sum(axis=(1, 2, 3), dtype=int)
            assert (products + np.abs(bias.astype(int))).max() < 2**31


def test_the_rounding_errors_of_each_kernel_cancel():
    exact = np.random.default_rng(0).normal(size=(8, 16, 3, 3)).astype(np.float32)
    steps = np.abs(exact).max(axis=(1, 2, 3), keepdims=True) / 64
    levels = _rounded(exact)[0] / steps
    assert levels == pytest.approx(levels.round(), abs=1e-4)
    assert np.abs(levels - exact / steps).max() < 1
    assert np.abs((levels - exact / steps).sum(axis=(2, 3))).max() <= 0.501


@pytest.mark.parametrize("shape", [(1, 1), (33, 416), (416, 97), (640, 853)])
def test_detr_takes_an_image_of_any_size(shape):
    probabilities, boxes = DETR.open("cpu").run(None, {"image": np.zeros((*shape, 3), np.uint8)})
    assert probabilities.sum(axis=1) == pytest.approx(np.ones(100), abs=1e-4)
    assert boxes.shape == (100, 4)


def test_the_cached_name_follows_the_graph_the_recipe_and_the_runtime(tmp_path, monkeypatch):
    usual = DETR.cache_files()
    shutil.copytree(DETR.graph_file.parent, tmp_path / "resource" / "networks")
    monkeypatch.setattr(published, "share_folder", lambda: tmp_path)
    assert DETR.cache_files() == usual
    names = set(usual)
    for path in (DETR.graph_file, DETR.recipe_file):
        path.write_bytes(path.read_bytes() + b" ")
        names.update(DETR.cache_files())
    assert len(names) == 6
    monkeypatch.setattr(published.ort, "__version__", "9.0")
    assert names.issuperset(DETR.cache_files())


def test_the_cached_name_follows_the_adapter(tmp_path, monkeypatch):
    usual = DECODER.cache_files()
    shutil.copytree(DECODER.graph_file.parent, tmp_path / "resource" / "networks")
    monkeypatch.setattr(published, "share_folder", lambda: tmp_path)
    DECODER.adapter_file.write_bytes(DECODER.adapter_file.read_bytes() + b" ")
    assert not set(usual) & set(DECODER.cache_files())


def test_processes_that_build_at_once_leave_one_whole_file(first_use, tmp_path):
    builders = [first_use(), first_use()]
    assert [(p.communicate()[1], p.returncode) for p in builders] == [("", 0)] * 2
    (built,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert built.read_bytes() == DETR.built().read_bytes()


def test_a_build_that_does_not_fit_is_not_kept(first_use, tmp_path):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (10**7, 10**7))
    (line,) = first_use(preexec_fn=limit).communicate()[1].splitlines()
    assert f"no room to write {tmp_path}" in line
    assert not list(tmp_path.iterdir())


def test_a_damaged_build_is_named(cached):
    cached.write_bytes(b"cut")
    with pytest.raises(UserError, match=f"{cached} is damaged; delete it"):
        DETR.open("cpu")


def test_only_other_versions_builds_that_are_long_unused_are_deleted(cached):
    names = ("1d5f47bd-v2-int8", "0123456789ab-int8", "mine")
    stale, in_use, foreign = (cached.with_name(f"detr-r50-{name}.onnx") for name in names)
    for_cuda, long_ago = DETR.cache_files()[0], time.time() - 31 * 24 * 3600
    for path in (stale, in_use, foreign, for_cuda, cached):
        path.touch()
        os.utime(path, (time.time() if path == in_use else long_ago, long_ago))
    DETR.open("cpu")
    assert set(cached.parent.iterdir()) == {in_use, foreign, for_cuda, cached}
