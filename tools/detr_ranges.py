"""Measures the range of each tensor in DETR's backbone, from which its int8 form is made.

    python -m tools.detr_ranges FOLDER > girsdf_ros/intention/objects/detectors/detr_ranges.py

FOLDER holds photographs. Raise GRAPH_VERSION in detr.py afterwards.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from onnx import helper

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.networks.inference import new_session
from girsdf_ros.intention.objects.detectors.detr import network_input, published_weights
from girsdf_ros.intention.objects.detectors.detr_graph import build_detr

PHOTOGRAPHS, SIDE = 16, 416
CLIPPED = 1e-5
"""This share of values may lie outside a range, which makes the steps finer for the rest."""


def main(folder: Path) -> None:
    model = build_detr(published_weights())
    nodes = model.graph.node
    names = [n.output[0] for n in nodes if n.output[0].startswith(("normalised", "conv", "layer"))]
    rectified = {node.input[0] for node in nodes if node.op_type == "Relu"}
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = new_session(model.SerializeToString(), cuda=False)
    extremes = []
    for path in sorted(folder.glob("*.jpg"))[:PHOTOGRAPHS]:
        photo = np.asarray(cv2.imread(str(path)))
        size = fit_size(photo.shape[1], photo.shape[0], SIDE)
        image = np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)
        tensors = session.run(names, network_input(image))
        extremes.append([np.quantile(tensor, (CLIPPED, 1 - CLIPPED)) for tensor in tensors])
    lows, highs = np.array(extremes).T
    print(
        '"""The range of each tensor in DETR\'s backbone, as tools/detr_ranges.py measured it."""'
    )
    print("\nRANGES = {")
    for name, low, high in zip(names, lows.min(axis=1), highs.max(axis=1), strict=True):
        print(f'    "{name}": ({0.0 if name in rectified else low:.3f}, {high:.3f}),')
    print("}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
