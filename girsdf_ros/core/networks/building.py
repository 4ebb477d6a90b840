"""Fills a graph with published weights, and quantises it to int8 with ONNX Runtime's quantiser."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime import quantization
from onnxruntime.quantization.onnx_quantizer import ONNXQuantizer
from onnxruntime.quantization.quant_utils import add_infer_metadata
from safetensors.numpy import load_file

Ranges = Mapping[str, Sequence[float]]
"""The lowest and highest value of each tensor, by name."""
LARGEST_WEIGHT = 64
"""The limit that the quantiser's `reduce_range` sets. Without VNNI, x86 adds pairs of byte products
in 16 bits, where 2 * 255 * 64 just fits."""
LEAST_RANGE = 1e-4
"""A dead channel's weights are nearly zero. In steps that fine, its bias would fill the 32-bit sum,
which could then overflow."""


def build(
    graph: Path, weights: Path, static: str = "", dynamic: str = "", ranges: Ranges | None = None
) -> ModelProto:
    """Each of the graph's inputs that is named after a weight becomes that weight.

    `static` and `dynamic` are regular expressions for the names of nodes to run in int8; empty for
    none. Static nodes pass bytes to each other, within the measured `ranges`. Dynamic nodes are
    matrix products that find their input's range on each run.
    """
    model = onnx.shape_inference.infer_shapes(onnx.load(graph))
    values = _fold_constants(model.graph, load_file(weights))
    static_nodes = _matching(model, static, ("Conv", "Add", "Relu", "MaxPool"))
    dynamic_nodes = [n for n in _matching(model, dynamic, ("MatMul",)) if n.input[1] in values]
    for name in {node.input[1] for node in static_nodes if node.op_type == "Conv"}:
        values[name] = _rounded(values[name])
    for name in {node.input[1] for node in dynamic_nodes}:
        values[name] = _rounded(values[name].T).T
    for name in sorted(values):
        model.graph.initializer.append(numpy_helper.from_array(values.pop(name), name))
    if static_nodes:
        model = _quantised(model, static_nodes, ranges)
    return _quantised(model, dynamic_nodes, None) if dynamic_nodes else model


def _fold_constants(
    graph: onnx.GraphProto, values: dict[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """Computes and removes the nodes that depend on weights alone, since the quantiser needs each
    layer's weights as a stored tensor. Returns the constants that the other nodes use."""
    values |= {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    graph.ClearField("initializer")
    for weight in [tensor for tensor in graph.input if tensor.name in values]:
        graph.input.remove(weight)
    for node in list(graph.node):
        if all(name in values for name in node.input if name):
            inputs = {name: values[name] for name in node.input if name}
            outputs: Any = ReferenceEvaluator(node).run(None, inputs)
            values.update(zip(node.output, outputs, strict=True))
            graph.node.remove(node)
    return {name: values[name] for node in graph.node for name in node.input if name in values}


def _matching(model: ModelProto, pattern: str, kinds: Sequence[str]) -> list[NodeProto]:
    nodes = model.graph.node if pattern else ()
    return [node for node in nodes if node.op_type in kinds and re.search(pattern, node.name)]


def _quantised(model: ModelProto, nodes: list[NodeProto], ranges: Ranges | None) -> ModelProto:
    """Statically with `ranges`, and dynamically without."""
    modes = quantization.QuantizationMode
    measured = {name: tuple(np.array(pair, np.float32)) for name, pair in (ranges or {}).items()}
    # The types are inferred already. Inferring them again would copy the model through a file.
    add_infer_metadata(model)
    # The quantiser logs to the root logger, which would then install a handler if it had none.
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        return ONNXQuantizer(
            model,
            per_channel=True,
            reduce_range=True,
            mode=modes.QLinearOps if ranges else modes.IntegerOps,
            static=bool(ranges),
            weight_qType=quantization.QuantType.QInt8,
            activation_qType=quantization.QuantType.QUInt8,
            tensors_range=quantization.TensorsData(quantization.CalibrationMethod.MinMax, measured),
            nodes_to_quantize=[node.name for node in nodes],
            nodes_to_exclude=[],
            op_types_to_quantize=[node.op_type for node in nodes],
            extra_options={"MinimumRealRange": LEAST_RANGE},
        ).quantize_model()
    finally:
        logging.root.removeHandler(handler)


def _rounded(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rounds each output channel to the steps that the quantiser will choose for it.

    The quantiser would round each weight to the nearest step. Here those closest to halfway go the
    other way, until the rounding errors of a kernel sum to zero. Neighbouring inputs are alike, so
    this wins back the accuracy that LARGEST_WEIGHT costs.
    """
    rows = weights.reshape(len(weights), -1)
    steps = (np.abs(rows).max(axis=1, keepdims=True) / LARGEST_WEIGHT).clip(1e-20)
    # In a pointwise layer, the errors cancel over all the input channels.
    area = weights[0, 0].size
    exact = (rows / steps).reshape(-1, area if area > 1 else rows.shape[1])
    nearest = np.round(exact)
    error = exact - nearest
    total = np.round(error.sum(axis=1, keepdims=True))
    direction = np.sign(total)
    cost = np.where(np.abs(nearest + direction) <= LARGEST_WEIGHT, -direction * error, np.inf)
    limit = np.take_along_axis(np.sort(cost, axis=1), np.abs(total).astype(int), axis=1)
    levels = nearest + direction * (cost < limit)
    return (levels.reshape(rows.shape) * steps).reshape(weights.shape)
