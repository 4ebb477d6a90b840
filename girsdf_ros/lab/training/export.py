"""Exports a trained network, with its card, as one ONNX file."""

import io
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.intention.model_card import Card


def export(network: nn.Module, example: Tensor, card: Card, out: Path) -> None:
    traced: Any = io.BytesIO()
    # The tracing exporter is quick and, unlike the newer one, stores no file paths in the model.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (example,),
            traced,
            input_names=["input"],
            output_names=["output"],
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_model_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, card.metadata())
    with whole_or_nothing(out) as draft:
        draft.write_bytes(model.SerializeToString())
