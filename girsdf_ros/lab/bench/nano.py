"""A nano-size YOLO that needs no download: the bundled network, given no gaze."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.networks.inference import open_session
from girsdf_ros.core.records import Pixels
from girsdf_ros.intention.gaze_yolo.network import network_input, suppress
from girsdf_ros.intention.model_card import BUNDLED, open_gaze_yolo
from girsdf_ros.intention.objects.detectors.detector import Detections

SIZE = 416
"""The input size of our own detector and of YOLOX-Nano. YOLOv8n's is 640."""


class NanoYolo:
    def __init__(self, device: str) -> None:
        card = open_gaze_yolo(BUNDLED, "cpu")[1]
        self._classes = card.classes
        model = onnx.load(share_folder() / "resource" / "models" / f"{BUNDLED}.onnx")
        _enlarge(model.graph, card.size)
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            onnx.save(model, file.name)
            self._session = open_session(Path(file.name), device)

    def __call__(self, image: Pixels, min_score: float) -> Detections:
        """The image's long side is `SIZE`."""
        batch = network_input(image, np.zeros(image.shape[:2], np.uint8), SIZE)[None]
        rows = self._session.run(None, {"input": batch})[0][0]
        return suppress(rows, self._classes, min_score).detections


def _enlarge(graph: onnx.GraphProto, trained_size: int) -> None:
    """The network is convolutional, so only its declared shapes and cell grids need changing."""
    for dimension in graph.input[0].type.tensor_type.shape.dim[1:3]:
        dimension.dim_value = SIZE
    graph.output[0].type.tensor_type.shape.dim[1].dim_param = "boxes"
    constants = [node.attribute[0].t for node in graph.node if node.op_type == "Constant"]
    for tensor in (*graph.initializer, *constants):
        if tensor.dims[2:] == [1, 2]:
            cells = np.arange(tensor.dims[0] * SIZE // trained_size, dtype=np.float32)
            grid = np.stack(np.meshgrid(cells, cells), axis=2)[:, :, None]
            tensor.CopyFrom(numpy_helper.from_array(grid, tensor.name))
