"""Exports a published network's graph without its weights, and its recipe, to resource/networks.

    python -m tools.export_network NAME FOLDER

NAME is a key of NETWORKS. FOLDER holds photographs, on which the int8 ranges are measured. It needs
the `export` extra. To add a network, add an entry; `PublishedNetwork(NAME).open` then runs it.
"""

import ast
import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn

from girsdf_ros.core.geometry import fit_size
from girsdf_ros.core.networks.building import build
from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.core.networks.inference import new_session
from girsdf_ros.core.networks.published import PublishedNetwork
from tools.fit_segmenter import network as sam

PHOTOGRAPHS, SIDE = 16, 416
CLIPPED = 1e-5
"""This share of values may lie outside a range, which makes the steps finer for the rest."""


@dataclass(frozen=True)
class Network:
    repository: str
    revision: str
    model_class: str
    """Its name in `transformers`."""
    forward: Callable[..., tuple[Tensor, ...]]
    """What the graph computes, given the model and then the inputs."""
    inputs: dict[str, Tensor]
    """An example of each."""
    outputs: tuple[str, ...]
    free_axes: dict[str, tuple[int, ...]]
    """The axes of each input whose size may vary."""
    static: str = ""
    dynamic: str = ""
    """These two choose the layers that run in int8, by name; see `building.build`. Static
    layers are measured on photographs, so the network's one input must be a BGR `image`."""


def planes(image: Tensor) -> Tensor:
    """From BGR bytes to a batch of one."""
    return image.float().permute(2, 0, 1)[None]


def detr(model: Any, image: Tensor) -> tuple[Tensor, Tensor]:
    """100 queries' probabilities over COCO's ids, and their boxes as fractional centre and size.
    The parts are called one by one to leave out the padding masks, which one image has no use for.
    """
    parts = model.model
    features = parts.input_projection(parts.backbone.model(sam.normalised(planes(image)))[-1])
    position = parts.position_embedding(features.shape, features.device, features.dtype)
    memory, position = (x.flatten(2).transpose(1, 2) for x in (features, position))
    for layer in parts.encoder.layers:
        memory = layer(memory, attention_mask=None, spatial_position_embeddings=position)
    queries = parts.query_position_embeddings.weight[None]
    found = parts.decoder(
        torch.zeros_like(queries),
        encoder_hidden_states=memory,
        spatial_position_embeddings=position,
        object_queries_position_embeddings=queries,
    ).last_hidden_state[0]
    return model.class_labels_classifier(found).softmax(-1), model.bbox_predictor(found).sigmoid()


def sam_encoder(model: Any, image: Tensor) -> tuple[Tensor, ...]:
    return sam.encode(model, planes(image))


def sam_decoder(
    model: Any, fine: Tensor, middle: Tensor, coarse: Tensor, point: Tensor
) -> tuple[Tensor, Tensor]:
    masks, scores = sam.decode(model, fine, middle, coarse, point[None, None])
    return masks[0], scores[0]


SAM = sam.REPOSITORY, sam.REVISION, "Sam2Model"
NETWORKS = {
    "detr-r50": Network(
        "facebook/detr-resnet-50",
        "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        "DetrForObjectDetection",
        detr,
        inputs={"image": torch.zeros(300, SIDE, 3, dtype=torch.uint8)},
        outputs=("probabilities", "boxes"),
        free_axes={"image": (0, 1)},
        # The backbone and the feed-forward layers are nearly all the work.
        static=r"\.backbone\.",
        dynamic=r"\.mlp\.",
    ),
    "sam-encoder": Network(
        *SAM,
        sam_encoder,
        inputs={"image": torch.zeros(sam.SIDE, sam.SIDE, 3, dtype=torch.uint8)},
        outputs=("fine", "middle", "coarse"),
        free_axes={},
        dynamic=r"\.blocks\.",
    ),
    "sam-decoder": Network(
        *SAM,
        sam_decoder,
        inputs={
            "fine": torch.zeros(1, 32, sam.SIDE // 4, sam.SIDE // 4),
            "middle": torch.zeros(1, 64, sam.SIDE // 8, sam.SIDE // 8),
            "coarse": torch.zeros(1, 256, sam.SIDE // 16, sam.SIDE // 16),
            "point": torch.zeros(2),
        },
        outputs=("logits", "score"),
        free_axes={},
        dynamic=r"\.transformer\.",
    ),
}


class Exportable(nn.Module):
    def __init__(self, network: Network) -> None:
        import transformers

        super().__init__()
        self.compute = network.forward
        self.model = getattr(transformers, network.model_class).from_pretrained(
            network.repository,
            revision=network.revision,
            attn_implementation="eager",
            use_kernels=False,
        )
        # A batch norm left between two int8 layers would run in floating point.
        for layer, norm in pairwise(self.model.modules()):
            if isinstance(layer, nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__:
                vars(layer)["forward"] = partial(convolve_and_normalise, layer, norm)
                norm.forward = lambda x: x

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.compute(self.model, *inputs)


def convolve_and_normalise(layer: nn.Conv2d, norm: Any, x: Tensor) -> Tensor:
    gain = norm.weight / (norm.running_var + 1e-5).sqrt()
    kernel = layer.weight * gain.reshape(-1, 1, 1, 1)
    return layer._conv_forward(x, kernel, norm.bias - gain * norm.running_mean)


def weightless_graph(network: Network, weights: Path) -> onnx.ModelProto:
    """Each weight is an input, named as in the `weights` file."""
    module = Exportable(network).eval()
    axes = [network.free_axes.get(name, ()) for name in network.inputs]
    program: Any = torch.onnx.export(
        module,
        tuple(network.inputs.values()),
        input_names=list(network.inputs),
        output_names=network.outputs,
        dynamic_shapes=[tuple(dict.fromkeys(free, torch.export.Dim.DYNAMIC) for free in axes)],
        opset_version=18,
        # Optimising now would fold weights into constants.
        optimize=False,
    )
    graph, state = program.model.graph, module.state_dict()
    # `transformers` renames weights as it loads them, so they are matched by content.
    names = {(w.shape, w.tobytes()): name for name, w in load_file(weights).items()}
    inputs: dict[str, Any] = {}
    for value in [value for name, value in graph.initializers.items() if name in state]:
        weight = graph.initializers.pop(value.name).const_value.numpy()
        value.name, value.const_value = names[weight.shape, weight.tobytes()], None
        value.replace_all_uses_with(inputs.setdefault(value.name, value))
    graph.inputs.extend(value for value in inputs.values() if value.uses())
    for node in graph:
        scopes = ast.literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "[]"))
        node.name = ".".join([*scopes[-2:-1], node.name.removeprefix("node_")])
    program.optimize()
    model = program.model_proto
    # The exporter's notes are most of the file, and hold paths of the machine that ran it.
    graph = model.graph
    graph.ClearField("value_info")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    return model


def measured_ranges(model: onnx.ModelProto, static: str, folder: Path) -> dict[str, list[float]]:
    """The range of each tensor that enters or leaves a node whose name matches `static`."""
    nodes = [node for node in model.graph.node if re.search(static, node.name)]
    names = list(dict.fromkeys(name for n in nodes for name in (n.input[0], n.output[0])))
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session = new_session(model.SerializeToString(), cuda=False)
    extremes = []
    for path in sorted(folder.glob("*.jpg"))[:PHOTOGRAPHS]:
        photo = np.asarray(cv2.imread(str(path)))
        size = fit_size(photo.shape[1], photo.shape[0], SIDE)
        image = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        tensors = session.run(names, {"image": image})
        extremes.append([np.quantile(tensor, (CLIPPED, 1 - CLIPPED)) for tensor in tensors])
    lows, highs = np.array(extremes, float).T
    ranges = np.column_stack([lows.min(axis=1), highs.max(axis=1)]).round(3)
    return dict(zip(names, ranges.tolist(), strict=True))


def main(name: str, folder: Path) -> None:
    network, published = NETWORKS[name], PublishedNetwork(name)
    weights = weights_file(network.repository, network.revision)
    onnx.save(weightless_graph(network, weights), published.graph_file)
    ranges = {}
    if network.static:
        ranges = measured_ranges(build(published.graph_file, weights), network.static, folder)
    int8 = {"static": network.static, "dynamic": network.dynamic, "ranges": ranges}
    recipe = {"repository": network.repository, "revision": network.revision, "int8": int8}
    # Each range goes on one line.
    text = re.sub(r"\[\s+(\S+)\s+(\S+)\s+]", r"[\1 \2]", json.dumps(recipe, indent=2))
    published.recipe_file.write_text(text + "\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
