"""The networks in PyTorch, and their ONNX files."""

from dataclasses import replace

import numpy as np
import pytest
import timm
import torch

from girsdf_ros.intention.gaze_yolo.network import suppress
from girsdf_ros.intention.model_card import Card, open_gaze_yolo, open_recurrent
from girsdf_ros.lab.training.detector import export_gaze_yolo
from girsdf_ros.lab.training.export import export
from girsdf_ros.lab.training.gaze_yolo import BACKBONES, BATCH_NORM_EPS, Decoded, GazeYolo
from girsdf_ros.lab.training.recurrent import Recurrent

CARD = Card("gaze-yolo", ("cup", "Löffel, groß"), 150, 2.5, 0.9)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_gaze_yolo_gives_the_same_in_onnx_and_its_file_carries_its_card(tmp_path, backbone):
    torch.manual_seed(0)
    network = GazeYolo(2, backbone, pretrained=False)
    inputs = torch.randint(256, (2, 160, 160, 4), dtype=torch.uint8)
    with torch.no_grad():
        # Without the statistics of some input, an untrained network's outputs hardly vary.
        for layer in network.modules():
            layer.momentum = 1.0
        network(inputs)
        expected = Decoded(network).eval()(inputs[:1]).numpy()
    export_gaze_yolo(network, CARD, tmp_path / "model.onnx")

    session, card = open_gaze_yolo(str(tmp_path / "model.onnx"), "cpu")
    found = session.run(None, {"input": inputs[:1].numpy()})[0]
    assert card == CARD
    assert found.shape == (1, 3 * (20**2 + 10**2 + 5**2), 4 + 1 + 4 + 2)
    assert expected[0, :, 4:].std(axis=0).min() > 5e-4
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-4, strict=True)


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_a_fusion_network_gives_the_same_in_onnx(tmp_path, kind):
    torch.manual_seed(0)
    network, window = Recurrent(kind, 5), torch.rand(1, 5, 5)
    export(network, torch.zeros(1, 5, 5), replace(CARD, network=kind), tmp_path / "fusion.onnx")
    session, _ = open_recurrent(str(tmp_path / "fusion.onnx"))
    found = session.run(None, {"input": window.numpy()})[0]
    np.testing.assert_allclose(found, network(window).detach(), atol=1e-5)


def test_the_widened_backbone_starts_as_the_pretrained_one():
    plain = timm.create_model(BACKBONES["small"][0], True, features_only=True).eval()
    for layer in plain.modules():
        layer.eps = BATCH_NORM_EPS
    widened = GazeYolo(2, "small").backbone.eval()
    rgb, gaze = torch.randn(1, 3, 64, 64), torch.rand(1, 1, 64, 64)
    found = widened(torch.cat([rgb.flip(1), gaze], 1))[-1]
    torch.testing.assert_close(found, plain(rgb)[-1], atol=1e-3, rtol=1e-3)


def test_nms_keeps_each_instance_with_its_own_intention():
    wanted = [20, 20, 20, 20, 0.9, 0.9, 0.1, 0.72, 0.28, 1, 0]
    twin = [44, 20, 20, 20, 0.8, 0.02, 0.98, 0.02, 0.98, 1, 0]
    doubtful = [90, 90, 20, 20, 0.1, 1, 0, 1, 0, 0, 1]
    found = suppress(np.array([twin, wanted, [22, *wanted[1:]], doubtful]), ("cup", "can"), 0.25)
    assert found.detections.labels == ["cup", "cup"]
    np.testing.assert_allclose(found.detections.boxes, [[11, 10, 31, 30], [34, 10, 54, 30]])
    np.testing.assert_allclose(found.view, [0.9, 0.02])
    np.testing.assert_allclose(found.grasp, [0.8, 0.04])


def test_nms_of_an_empty_table_finds_nothing():
    assert suppress(np.zeros((5, 11)), ("cup", "can"), 0.25).detections.boxes.shape == (0, 4)
