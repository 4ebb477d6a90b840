"""Gaze-YOLO (GIRSDF II-C1)."""

import logging
from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.intention.gaze_yolo.network import OBJECTNESS, STRIDES, VO

BACKBONES = {
    "small": ("mobilenetv4_conv_small.e2400_r224_in1k", 64),
    "large": ("resnet50.a1_in1k", 192),
}
"""timm's name for each, and the width of the layers after it."""
ANCHORS = torch.tensor([2.5, 3.5, 5.0])[:, None, None] * torch.tensor(STRIDES)[:, None, None]
ANCHORS = ANCHORS * torch.tensor([[1.0, 1.0], [0.65, 1.5], [1.5, 0.65]])
"""For each scale, the width and height in pixels of a square, a tall and a wide box."""
GAZE_WIDTH = 32
BATCH_NORM_EPS = 1e-3
"""On one table, many of a backbone's channels are nearly zero. With the usual 1e-5, normalising
them would magnify a rare response 300 times, and fill that frame with false boxes."""


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU(inplace=True))


class Spp(nn.Module):
    """Spatial pyramid pooling over 5, 9 and 13 cells, done by repeating the 5-cell max pool."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.narrow, self.mix = block(inputs, width, 1), block(4 * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        pools = [self.narrow(features)]
        for _ in range(3):
            pools.append(functional.max_pool2d(pools[-1], 5, 1, 2))
        return self.mix(torch.cat(pools, 1))


class Head(nn.Module):
    """Three prediction boxes for each cell of one scale."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.objects = nn.Conv2d(width, 3 * (5 + classes), 1)
        self.relate = nn.Sequential(block(width + GAZE_WIDTH, width), block(width, width, 1))
        self.intentions = nn.Conv2d(width, 3 * 4, 1)
        # The biases start at the priors: most cells are empty, and most objects are not wanted.
        assert self.objects.bias is not None
        assert self.intentions.bias is not None
        self.objects.bias.data.view(3, -1)[:] = torch.tensor([0] * 4 + [-4.5] + [-2] * classes)
        self.intentions.bias.data.view(3, -1)[:] = torch.tensor([-1.5, 1.5, -2, 2])

    def forward(self, features: Tensor, gaze: Tensor) -> Tensor:
        related = self.relate(torch.cat([features, gaze], 1))
        objects, intentions = (
            output.permute(0, 2, 3, 1).unflatten(3, (3, -1))
            for output in (self.objects(features), self.intentions(related))
        )
        return torch.cat([objects[..., :VO], intentions, objects[..., VO:]], 4).float()


class GazeYolo(nn.Module):
    """Maps a batch of `network_input`s to logits for each scale: picture, row, column, box."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, classes: int, backbone: str, pretrained: bool = True) -> None:
        super().__init__()
        name, width = BACKBONES[backbone]
        self.backbone = _widened_backbone(name, pretrained)
        about = self.backbone.pretrained_cfg
        self.credit = f"Backbone: timm/{name}, licence {about['license']}"
        self.register_buffer("mean", 255 * torch.tensor([*about["mean"][::-1], 0])[:, None, None])
        self.register_buffer(
            "deviation", 255 * torch.tensor([*about["std"][::-1], 1])[:, None, None]
        )

        fine, middle, coarse = self.backbone.feature_info.channels()
        self.lateral = nn.ModuleList(
            [block(fine, width, 1), block(middle, width, 1), Spp(coarse, width)]
        )
        self.merge = nn.ModuleList(block(width, width) for _ in STRIDES)
        # The gaze map also reaches the heads through a small branch of its own. A backbone trained
        # on photographs would need more steps than a CPU allows to learn to pass the map on.
        widths = (16, GAZE_WIDTH, GAZE_WIDTH, GAZE_WIDTH)
        self.gaze_stem = block(2, widths[0])
        self.gaze_down = nn.ModuleList(
            nn.Sequential(block(a, b, stride=2), block(b, b)) for a, b in pairwise(widths)
        )
        self.gaze_merge = nn.ModuleList(block(GAZE_WIDTH, GAZE_WIDTH) for _ in STRIDES)
        self.heads = nn.ModuleList(Head(width, classes) for _ in STRIDES)

    def forward(self, inputs: Tensor) -> list[Tensor]:
        channels = (inputs.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        scenes = [f(x) for f, x in zip(self.lateral, self.backbone(channels), strict=True)]
        gaze = functional.avg_pool2d(channels[:, 3:], 4)
        # The square root brings out a short glance, which is faint beside a long fixation.
        gaze = torch.cat([gaze, gaze.sqrt()], 1).contiguous(memory_format=torch.channels_last)
        gazes = [self.gaze_stem(gaze)]
        for down in self.gaze_down:
            gazes.append(down(gazes[-1]))
        scales = zip(
            _top_down(scenes, self.merge), _top_down(gazes[1:], self.gaze_merge), strict=True
        )
        return [head(*features) for head, features in zip(self.heads, scales, strict=True)]


class Decoded(nn.Module):
    """What the ONNX file holds: a row for each prediction box, in pixels and probabilities."""

    def __init__(self, network: GazeYolo) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        rows = []
        for logits, stride, anchors in zip(self.network(inputs), STRIDES, ANCHORS, strict=True):
            down, across = (torch.arange(int(n)) for n in logits.shape[1:3])
            cells = torch.stack(torch.meshgrid(across, down, indexing="xy"), 2)[:, :, None]
            boxes = decode_boxes(logits, cells, stride, anchors)
            rows.append(torch.cat([boxes, logits[..., OBJECTNESS:].sigmoid()], 4).flatten(1, 3))
        return torch.cat(rows, 1)


def decode_boxes(logits: Tensor, cells: Tensor, stride: int, anchors: Tensor) -> Tensor:
    """The centre lies up to half a cell outside its cell. The size is up to 4 times the anchor."""
    offsets = 2 * logits[..., :4].sigmoid()
    return torch.cat(
        [(cells + offsets[..., :2] - 0.5) * stride, offsets[..., 2:] ** 2 * anchors], -1
    )


def _top_down(scales: list[Tensor], merge: nn.ModuleList) -> list[Tensor]:
    merged = [merge[-1](scales[-1])]
    for features, mix in zip(scales[-2::-1], merge[-2::-1], strict=True):
        merged.insert(0, mix(features + functional.interpolate(merged[0], scale_factor=2.0)))
    return merged


def _widened_backbone(name: str, pretrained: bool) -> Any:
    # timm would warn that the classifier's weights are unused, which is intended.
    logging.getLogger("timm").setLevel(logging.ERROR)
    weights = {"file": str(weights_file(f"timm/{name}"))} if pretrained else None
    backbone: Any = timm.create_model(
        name, pretrained, pretrained_cfg_overlay=weights, features_only=True, out_indices=(2, 3, 4)
    )
    for layer in backbone.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eps = BATCH_NORM_EPS
    first = backbone.get_submodule(backbone.pretrained_cfg["first_conv"])
    # The input is BGR plus gaze. With zero weights for gaze, the pretrained output is unchanged.
    colours = first.weight.data.flip(1)
    first.weight = nn.Parameter(torch.cat([colours, torch.zeros_like(colours[:, :1])], 1))
    first.in_channels = 4
    return backbone
