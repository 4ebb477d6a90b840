"""Eq. 4-5. Each term is a sum over prediction boxes, divided by how many hold an object."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert, generalized_box_iou_loss

from girsdf_ros.intention.gaze_yolo.network import CLASSES, GO, NG, NV, OBJECTNESS, STRIDES, VO
from girsdf_ros.lab.training.gaze_yolo import ANCHORS, decode_boxes

# The columns of a labelled object.
CORNERS, PICTURE, CLASS, VIEWED, GRASPED, KNOWN = slice(0, 4), 4, 5, 6, 7, 8
GAINS = {"coord": 4.0, "obj": 1.0, "cls": 1.0, "target": 2.0, "action": 2.0}
"""Eq. 4's alphas, which the paper does not give. Target and action are its IT and IA."""
MAX_ANCHOR_RATIO = 2.2
"""An object is assigned to each anchor whose sides are within this factor of its own."""


def loss_terms(outputs: list[Tensor], objects: Tensor) -> dict[str, Tensor]:
    """Weighted by `GAINS`, so that the loss is their sum."""
    centred = box_convert(objects[:, CORNERS], "xyxy", "cxcywh")
    anchors = ANCHORS.to(objects.device)
    fitting = _fitting_anchors(centred[:, 2:], anchors)
    objectness, chosen, boxes, rows = [], [], [], []
    for scale, (logits, stride) in enumerate(zip(outputs, STRIDES, strict=True)):
        row, anchor = fitting[:, scale].nonzero(as_tuple=True)
        cells, owner = _nearest_cells(centred[row, :2] / stride, logits.shape[2], logits.shape[1])
        row, anchor = row[owner], anchor[owner]
        index = objects[row, PICTURE].long(), cells[:, 1], cells[:, 0], anchor
        holds_object = torch.zeros_like(logits[..., OBJECTNESS])
        holds_object[index] = 1
        objectness.append(_cross_entropy(logits[..., OBJECTNESS], holds_object).sum())
        chosen.append(logits[index])
        boxes.append(decode_boxes(chosen[-1], cells, stride, anchors[scale, anchor]))
        rows.append(row)

    logits, truth = torch.cat(chosen), objects[torch.cat(rows)]
    corners = box_convert(torch.cat(boxes), "cxcywh", "xyxy")
    classes = torch.eye(logits[:, CLASSES].shape[1], device=objects.device)[truth[:, CLASS].long()]
    sums = {
        "coord": generalized_box_iou_loss(corners, truth[:, CORNERS], reduction="sum"),
        "obj": torch.stack(objectness).sum(),
        "cls": _cross_entropy(logits[:, CLASSES], classes).sum(),
        "target": _yes_no_entropy(logits[:, VO], logits[:, NV], truth[:, VIEWED]) @ truth[:, KNOWN],
        "action": _yes_no_entropy(logits[:, GO], logits[:, NG], truth[:, GRASPED])
        @ truth[:, KNOWN],
    }
    return {name: GAINS[name] * total / max(1, len(truth)) for name, total in sums.items()}


def _fitting_anchors(sizes: Tensor, anchors: Tensor) -> Tensor:
    """A mask by object, scale and anchor. An object that fits none gets the nearest anchor."""
    misfit = (sizes[:, None, None] / anchors).log().abs().amax(3).exp()
    return (misfit < MAX_ANCHOR_RATIO) | (misfit == misfit.amin((1, 2), keepdim=True))


def _nearest_cells(centres: Tensor, columns: int, rows: int) -> tuple[Tensor, Tensor]:
    """Each centre's cell and its two nearest neighbours, and the index of each cell's centre."""
    own = centres.floor()
    towards = torch.where(centres - own < 0.5, -1, 1)
    steps = torch.tensor([[0, 0], [1, 0], [0, 1]], device=centres.device)
    cells = (own[:, None] + towards[:, None] * steps).long()
    inside = (cells >= 0).all(2) & (cells[..., 0] < columns) & (cells[..., 1] < rows)
    return cells[inside], inside.nonzero()[:, 0]


def _yes_no_entropy(yes: Tensor, no: Tensor, truth: Tensor) -> Tensor:
    return _cross_entropy(yes, truth) + _cross_entropy(no, 1 - truth)


def _cross_entropy(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
