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

Array = NDArray[Any]
Ranges = Mapping[str, Sequence[float]]
"""The lowest and highest value of each tensor, by name."""
Steps = dict[str, list[dict[str, Any]]]
"""The quantiser's `TensorQuantOverrides`: a scale and zero point for each tensor, or channel."""
LARGEST_WEIGHT = 64
"""The limit that the quantiser's `reduce_range` sets. Without VNNI, x86 adds pairs of byte products
in 16 bits, where 2 * 255 * 64 just fits."""


def build(
    graph: Path,
    weights: Path,
    adapter: Path | None = None,
    static: str = "",
    dynamic: str = "",
    ranges: Ranges | None = None,
) -> ModelProto:
    """Each of the graph's inputs that is named after a weight becomes that weight. If `adapter` has
    NAME.up and NAME.down, their product is added to the weight NAME first.

    `static` and `dynamic` are regular expressions for the names of nodes to run in int8; empty for
    none. Static nodes pass bytes to each other, within the measured `ranges`; a convolution among
    them needs a bias. Dynamic nodes are matrix products that find their input's range on each run.
    """
    model = onnx.shape_inference.infer_shapes(onnx.load(graph))
    values = _fold_constants(model.graph, _adapted(load_file(weights), adapter))
    static_nodes = _matching(model, static, ("Conv", "Add", "Relu", "MaxPool"))
    dynamic_nodes = [n for n in _matching(model, dynamic, ("MatMul",)) if n.input[1] in values]
    steps = _round_static_layers(static_nodes, values, ranges or {})
    for name in {node.input[1] for node in dynamic_nodes}:
        values[name] = _rounded(values[name].T)[0].T
    for name in sorted(values):
        model.graph.initializer.append(numpy_helper.from_array(values.pop(name), name))
    if static_nodes:
        model = _quantised(model, static_nodes, steps, ranges)
    return _quantised(model, dynamic_nodes, {}, None) if dynamic_nodes else model


def _adapted(weights: dict[str, Array], adapter: Path | None) -> dict[str, Array]:
    factors = load_file(adapter) if adapter else {}
    for name in (key.removesuffix(".up") for key in factors if key.endswith(".up")):
        up, down = (factors[f"{name}.{part}"].astype(np.float32) for part in ("up", "down"))
        weights[name] = weights[name] + up @ down
    return weights


def _fold_constants(graph: onnx.GraphProto, values: dict[str, Array]) -> dict[str, Array]:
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


def _quantised(
    model: ModelProto, nodes: list[NodeProto], steps: Steps, ranges: Ranges | None
) -> ModelProto:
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
            extra_options={"TensorQuantOverrides": steps},
        ).quantize_model()
    finally:
        logging.root.removeHandler(handler)


def _round_static_layers(nodes: list[NodeProto], values: dict[str, Array], ranges: Ranges) -> Steps:
    """Rounds each convolution's kernel and bias in `values`, and returns the quantiser's steps.
    With the steps that it would choose, the bias of a dead channel could overflow a 32-bit sum."""
    steps: Steps = {}
    for name, (low, high) in ranges.items():
        step = (high - low) / 255
        zero = np.array(round(-low / step), np.uint8)
        steps[name] = [{"scale": np.array(step, np.float32), "zero_point": zero}]
    for node in nodes:
        source, result = node.input[0], node.output[0]
        if node.op_type == "Relu":
            # The layer before it then clips at zero, and the quantiser drops the ReLU.
            steps[source] = steps[result]
        elif node.op_type == "MaxPool":
            steps[result] = steps[source]
        elif node.op_type == "Conv":
            _, kernel, bias = node.input
            step = steps[source][0]["scale"]
            values[kernel], scales = _rounded(values[kernel], np.abs(values[bias]) / step / 2**30)
            values[bias] = np.round(values[bias] / scales / step) * (scales * step)
            zero = np.array(0, np.int8)
            steps[kernel] = [{"axis": 0, "scale": np.array(s), "zero_point": zero} for s in scales]
    return steps


def _rounded(weights: Array, least_step: Array | float = 0.0) -> tuple[Array, Array]:
    """The weights rounded to whole steps, and the step of each output channel.

    The quantiser would round each weight to the nearest step. Here those closest to halfway go the
    other way, until the rounding errors of a kernel sum to zero. Neighbouring inputs are alike, so
    this wins back the accuracy that LARGEST_WEIGHT costs.
    """
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / LARGEST_WEIGHT, least_step).clip(1e-20)
    # In a pointwise layer, the errors cancel over all the input channels.
    area = weights[0, 0].size
    exact = (rows / steps[:, None]).reshape(-1, area if area > 1 else rows.shape[1])
    nearest = np.round(exact)
    error = exact - nearest
    total = np.round(error.sum(axis=1, keepdims=True))
    direction = np.sign(total)
    cost = np.where(np.abs(nearest + direction) <= LARGEST_WEIGHT, -direction * error, np.inf)
    limit = np.take_along_axis(np.sort(cost, axis=1), np.abs(total).astype(int), axis=1)
    levels = nearest + direction * (cost < limit)
    return (levels.reshape(rows.shape) * steps[:, None]).reshape(weights.shape), steps
