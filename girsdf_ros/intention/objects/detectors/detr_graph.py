"""DETR-R50 written out as an ONNX graph around the published weights, so PyTorch is not needed.

Inputs: `image`, BGR bytes of any size, and `position`, the code of each 32 px cell.
Outputs: 100 queries' `probabilities` over COCO's ids, and `boxes` as fractional centre and size.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]
Ranges = Mapping[str, tuple[float, float]]
BACKBONE = "model.backbone.conv_encoder.model"
WIDTH, HEADS, LAYERS = 256, 8, 6
RGB_MEAN, RGB_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
MICROSOFT = "com.microsoft"
LARGEST_WEIGHT = 64
"""Without VNNI, x86 adds pairs of byte products in 16 bits, where 2 * 255 * 64 just fits."""


class _Builder:
    """Each method adds operators and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Array) -> str:
        name = f"c{len(self.constants)}"
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def op(self, kind: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = output or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def layer(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def enter_backbone(self, x: str) -> str:
        return x

    def leave_backbone(self, x: str) -> str:
        return x

    def convolve(self, x: str, kernel: Array, bias: Array, output: str, **attributes: Any) -> str:
        return self.op("Conv", x, kernel, bias, output=output, **attributes)

    def add(self, x: str, y: str, output: str) -> str:
        return self.op("Add", x, y, output=output)

    def relu(self, x: str) -> str:
        return self.op("Relu", x)

    def pool(self, x: str) -> str:
        return self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def convolution(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """With its frozen batch norm folded in."""
        gain, bias = self.layer(norm)
        gain = gain / np.sqrt(self.weights[f"{norm}.running_var"] + 1e-5)
        bias = bias - gain * self.weights[f"{norm}.running_mean"]
        kernel = self.weights[f"{name}.weight"] * gain[:, None, None, None]
        padding = [kernel.shape[-1] // 2] * 4
        output = name.removeprefix(f"{BACKBONE}.")
        return self.convolve(x, kernel, bias, output, strides=[stride] * 2, pads=padding)

    def bottleneck(self, x: str, block: str, stride: int) -> str:
        name = f"{BACKBONE}.{block}"
        y = self.relu(self.convolution(x, f"{name}.conv1", f"{name}.bn1"))
        y = self.relu(self.convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
        y = self.convolution(y, f"{name}.conv3", f"{name}.bn3")
        if f"{name}.downsample.0.weight" in self.weights:
            x = self.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.relu(self.add(y, x, block))

    def backbone(self, image: str) -> str:
        x = self.op("Cast", image, to=TensorProto.FLOAT)
        x = self.op("Gather", self.op("Transpose", x, perm=[2, 0, 1]), np.array([[2, 1, 0]]))
        x = self.op("Sub", x, 255 * np.reshape(RGB_MEAN, (3, 1, 1)))
        x = self.op("Div", x, 255 * np.reshape(RGB_DEVIATION, (3, 1, 1)), output="normalised")
        x = self.enter_backbone(x)
        x = self.pool(self.relu(self.convolution(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 2)))
        for stage, blocks in enumerate((3, 4, 6, 3), start=1):
            for block in range(blocks):
                stride = 2 if block == 0 and stage > 1 else 1
                x = self.bottleneck(x, f"layer{stage}.{block}", stride)
        x = self.op("Conv", self.leave_backbone(x), *self.layer("model.input_projection"))
        return self.op("Transpose", self.op("Reshape", x, np.array([WIDTH, -1])))

    def linear(self, x: str, name: str) -> str:
        return self.op("Gemm", x, *self.layer(name), transB=1)

    def wide_linear(self, x: str, name: str) -> str:
        return self.linear(x, name)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.layer(name))

    def attend(self, x: str, x_code: str, memory: str, memory_code: str, name: str) -> str:
        def heads(source: str, projection: str, order: list[int]) -> str:
            projected = self.linear(source, f"{name}.{projection}")
            split = self.op("Reshape", projected, np.array([-1, HEADS, WIDTH // HEADS]))
            return self.op("Transpose", split, perm=order)

        queries = heads(self.op("Add", x, x_code), "q_proj", [1, 0, 2])
        keys = heads(self.op("Add", memory, memory_code), "k_proj", [1, 2, 0])
        values = heads(memory, "v_proj", [1, 0, 2])
        affinity = self.op("Div", self.op("MatMul", queries, keys), np.array(WIDTH / HEADS) ** 0.5)
        y = self.op("MatMul", self.op("Softmax", affinity), values)
        y = self.op("Reshape", self.op("Transpose", y, perm=[1, 0, 2]), np.array([-1, WIDTH]))
        y = self.linear(y, f"{name}.out_proj")
        return self.norm(self.op("Add", x, y), f"{name}_layer_norm")

    def feed_forward(self, x: str, name: str) -> str:
        y = self.wide_linear(self.op("Relu", self.wide_linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self.norm(self.op("Add", x, y), f"{name}.final_layer_norm")


class _Int8Builder(_Builder):
    """The backbone and the feed-forward layers, which are nearly all the work, in bytes."""

    def __init__(self, weights: Mapping[str, Array], ranges: Ranges) -> None:
        super().__init__(weights)
        self.ranges = dict(ranges)

    def code(self, x: str) -> tuple[Array, Array]:
        """The step and the zero of a tensor's bytes."""
        low, high = self.ranges[x]
        step = (high - low) / 255
        return np.array(step, np.float32), np.array(round(-low / step), np.uint8)

    def alias(self, x: str, like: str) -> str:
        self.ranges[x] = self.ranges[like]
        return x

    def enter_backbone(self, x: str) -> str:
        return self.alias(self.op("QuantizeLinear", x, *self.code(x)), x)

    def leave_backbone(self, x: str) -> str:
        return self.op("DequantizeLinear", x, *self.code(x))

    def convolve(self, x: str, kernel: Array, bias: Array, output: str, **attributes: Any) -> str:
        x_step, x_zero = self.code(x)
        # A dead channel has next to no weights, and in their steps its bias would overflow.
        kernel, steps = _quantised(kernel, least_step=np.abs(bias) / x_step / 2**30)
        bias = np.round(bias / steps / x_step).astype(np.int32)
        inputs = (x, x_step, x_zero, kernel, steps, np.zeros(len(steps), np.int8))
        return self.op(
            "QLinearConv", *inputs, *self.code(output), bias, output=output, **attributes
        )

    def add(self, x: str, y: str, output: str) -> str:
        inputs = (x, *self.code(x), y, *self.code(y), *self.code(output))
        return self.op("QLinearAdd", *inputs, output=output, domain=MICROSOFT)

    def relu(self, x: str) -> str:
        """A range that starts at zero has done it already."""
        assert self.ranges[x][0] == 0
        return x

    def pool(self, x: str) -> str:
        return self.alias(super().pool(x), x)

    def wide_linear(self, x: str, name: str) -> str:
        weight, bias = self.layer(name)
        weight, steps = _quantised(weight)
        zeros = np.zeros(len(steps), np.int8)
        return self.op("DynamicQuantizeMatMul", x, weight.T, steps, zeros, bias, domain=MICROSOFT)


def _quantised(weights: Array, least_step: Array | float = 0.0) -> tuple[Array, Array]:
    """Signed bytes, and their step for each output channel."""
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / LARGEST_WEIGHT, least_step).clip(1e-20)
    exact = rows / steps[:, None]
    # What one input is multiplied by; or in a pointwise layer, all of them.
    area = weights[0, 0].size
    rounded = _round_keeping_sums(exact.reshape(-1, area if area > 1 else exact.shape[1]))
    return rounded.astype(np.int8).reshape(weights.shape), steps


def _round_keeping_sums(exact: Array) -> Array:
    """Rounds the closest calls of each row the other way, until its errors cancel. Neighbouring
    inputs are alike and none is negative, so that wins back the bit that the weights go without."""
    rounded = np.round(exact)
    error = exact - rounded
    owed = np.round(error.sum(axis=1, keepdims=True))
    way = np.sign(owed)
    cost = np.where(np.abs(rounded + way) <= LARGEST_WEIGHT, -way * error, np.inf)
    limit = np.take_along_axis(np.sort(cost, axis=1), np.abs(owed).astype(int), axis=1)
    kept: Array = rounded + way * (cost < limit)
    return kept


def build_detr(weights: Mapping[str, Array], ranges: Ranges | None = None) -> ModelProto:
    """In floating point or, given the range of each of the backbone's named tensors, in int8."""
    graph = _Int8Builder(weights, ranges) if ranges else _Builder(weights)
    memory = graph.backbone("image")
    for index in range(LAYERS):
        name = f"model.encoder.layers.{index}"
        memory = graph.attend(memory, "position", memory, "position", f"{name}.self_attn")
        memory = graph.feed_forward(memory, name)

    queries = weights["model.query_position_embeddings.weight"]
    x, code = graph.constant(np.zeros_like(queries)), graph.constant(queries)
    for index in range(LAYERS):
        name = f"model.decoder.layers.{index}"
        x = graph.attend(x, code, x, code, f"{name}.self_attn")
        x = graph.attend(x, code, memory, "position", f"{name}.encoder_attn")
        x = graph.feed_forward(x, name)
    x = graph.norm(x, "model.decoder.layernorm")

    graph.op("Softmax", graph.linear(x, "class_labels_classifier"), output="probabilities")
    for index in range(2):
        x = graph.op("Relu", graph.linear(x, f"bbox_predictor.layers.{index}"))
    graph.op("Sigmoid", graph.linear(x, "bbox_predictor.layers.2"), output="boxes")

    tensor = helper.make_tensor_value_info
    inputs = [
        tensor("image", TensorProto.UINT8, ["height", "width", 3]),
        tensor("position", TensorProto.FLOAT, ["cells", WIDTH]),
    ]
    outputs = [tensor(name, TensorProto.FLOAT, None) for name in ("probabilities", "boxes")]
    return helper.make_model(
        helper.make_graph(graph.nodes, "detr-r50", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)],
        ir_version=8,
    )
