"""SAM 2.1's encoder and decoder as girsdf runs them, and a low-rank adapter for their weights."""

import re
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import parametrize

from girsdf_ros.intention.outlines.segmenter import SIDE as SIDE

REPOSITORY, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
RANK = 16
ADAPTED = r"mask_decoder\.(transformer|iou_|mask_tokens|output_hypernetworks_mlps\.0)"
RGB_MEAN, RGB_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def load_sam() -> Any:
    import transformers

    return transformers.Sam2Model.from_pretrained(REPOSITORY, revision=REVISION, use_kernels=False)


def normalised(images: Tensor) -> Tensor:
    """From a batch of BGR planes, to the input of a network that was trained on ImageNet."""
    mean, deviation = (
        255 * torch.tensor(v, device=images.device) for v in (RGB_MEAN, RGB_DEVIATION)
    )
    rgb = images.index_select(1, torch.tensor([2, 1, 0], device=images.device))
    return (rgb - mean[:, None, None]) / deviation[:, None, None]


def encode(model: Any, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The features of each image, at 1/4, 1/8 and 1/16 of its size."""
    backbone = model.vision_encoder.backbone
    # As two matrix products, the enlarging of the position code is quick to fold at first use.
    code, window = backbone.pos_embed, backbone.pos_embed_window
    enlarge = torch.tensor(_bicubic_matrix(code.shape[-1], SIDE // 4), device=images.device)
    tiles = SIDE // 4 // window.shape[-1]
    position = enlarge @ code @ enlarge.T + window.repeat(1, 1, tiles, tiles)
    hidden, stages = backbone.patch_embed(normalised(images)) + position.permute(0, 2, 3, 1), []
    for number, block in enumerate(backbone.blocks):
        hidden = block(hidden)
        if number in backbone.stage_ends:
            stages.append(hidden)
    coarse, middle, fine = model.vision_encoder.neck(tuple(stages))[0][-3:]
    always = model.no_memory_embedding[0] + model.prompt_encoder.no_mask_embed.weight
    decoder = model.mask_decoder
    return decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + always[..., None, None]


@cache
def _bicubic_matrix(size: int, enlarged: int) -> NDArray[np.float32]:
    identity = np.eye(size, dtype=np.float32)
    return np.asarray(cv2.resize(identity, (size, enlarged), interpolation=cv2.INTER_CUBIC), "f4")


def decode(
    model: Any, fine: Tensor, middle: Tensor, coarse: Tensor, points: Tensor
) -> tuple[Tensor, Tensor]:
    """A mask's logits and score for each image. `points`, in fractions of the image, has one row
    for each to outline what is there, or two for the corners of a box."""
    decoder, prompts, count = model.mask_decoder, model.prompt_encoder, points.shape[0]
    side = SIDE // 16
    steps = (torch.arange(side, device=points.device) + 0.5) / side
    with torch.autocast(points.device.type, enabled=False):
        grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)
        grid, given = model.shared_image_embedding(grid), prompts.shared_embedding(points)
    kinds = prompts.point_embed.weight
    given = given + (kinds[1:2] if points.shape[1] == 1 else kinds[2:4])
    learnt = [t.weight for t in (decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens)]
    first, last = torch.cat(learnt), prompts.not_a_point_embed.weight
    tokens = torch.cat([first.expand(count, -1, -1), given, last.expand(count, -1, -1)], dim=1)
    tokens, image = decoder.transformer(
        point_embeddings=tokens[:, None],
        image_embeddings=coarse,
        image_positional_embeddings=grid.permute(2, 0, 1).expand(count, -1, -1, -1),
        attention_similarity=None,
    )
    image = image.transpose(2, 3).reshape(count, -1, side, side)
    image = decoder.activation(decoder.upscale_layer_norm(decoder.upscale_conv1(image) + middle))
    image = decoder.activation(decoder.upscale_conv2(image) + fine)
    mix = decoder.output_hypernetworks_mlps[0](tokens[:, :, 2])
    masks = (mix @ image.flatten(2)).reshape(count, 4 * side, 4 * side)
    return masks, decoder.iou_prediction_head(tokens[:, 0, 1])[:, 0]


class LowRank(nn.Module):
    """Adds `up @ down` to a weight (Hu et al., 2021)."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        rows, columns = weight.shape
        self.up = nn.Parameter(weight.new_zeros(rows, RANK))
        self.down = nn.Parameter(torch.randn(RANK, columns).to(weight) / columns**0.5)

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.up @ self.down


def adapt(model: Any) -> dict[str, Tensor]:
    """Freezes the model and adds an adapter. Returns its tensors, named as `build` reads them."""
    model.requires_grad_(False)
    adapter: dict[str, Tensor] = {}
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear | nn.Embedding) and re.search(ADAPTED, name):
            parametrize.register_parametrization(layer, "weight", change := LowRank(layer.weight))
            adapter |= {f"{name}.weight.up": change.up, f"{name}.weight.down": change.down}
    return adapter
