"""Opens ONNX models on the device that was asked for."""

import ctypes
import io
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime as ort

from girsdf_ros.core.errors import UserError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def open_session(path: Path, device: str) -> ort.InferenceSession:
    """On the CPU, the model runs only in the calling thread, and so at that thread's priority."""
    if not path.is_file():
        raise UserError(f"There is no model file {path}; check the path.")
    cuda = uses_cuda(device)
    try:
        return new_session(str(path), cuda)
    except Exception as error:  # ONNX Runtime's errors share no narrower base class.
        raise UserError(
            f"{path} is not an ONNX model that can be loaded; export the model to ONNX again."
        ) from error


def uses_cuda(device: str) -> bool:
    if device == "cpu":
        return False
    fault = _cuda_fault()
    if fault and device == "cuda":
        raise UserError(f"CUDA was asked for but does not load: {fault}, or use --device cpu.")
    return not fault


def new_session(model: str | bytes, cuda: bool) -> ort.InferenceSession:
    """`model` is a file's path or its content."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    # girsdf reports each failure in one line, so ONNX Runtime's long C++ log is turned off.
    options.log_severity_level = 4
    ort.set_default_logger_severity(4)
    # By default, cuDNN times every algorithm for each new image size, which takes seconds.
    providers = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), CPU] if cuda else [CPU]
    # On the CPU, this fused operator takes five times as long as the two that it replaces.
    slower = [] if cuda else ["SkipLayerNormFusion"]
    return ort.InferenceSession(model, options, providers=providers, disabled_optimizers=slower)


@cache
def _cuda_fault() -> str:
    """Why CUDA does not work, and the remedy; empty if it works."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver. Install one"
    if CUDA not in ort.get_available_providers():
        return "this ONNX Runtime is built without it. Install onnxruntime-gpu in its place"
    # Both of these print their failures.
    with redirect_stdout(io.StringIO()):
        ort.preload_dlls()  # This finds the `cuda` extra's libraries.
        if _convolves_on_cuda():
            return ""
    return "its libraries are missing or do not suit the driver. Install girsdf's `cuda` extra"


def _convolves_on_cuda() -> bool:
    """A provider that is listed may fail to load, and one that loads may lack cuDNN or a GPU."""
    from onnx import parser

    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]>'
        "probe (float[1, 1, 3, 3] x) => (float[1, 1, 1, 1] y) { y = Conv(x, x) }"
    )
    try:
        session = new_session(model.SerializeToString(), cuda=True)
        session.run(None, {"x": np.ones((1, 1, 3, 3), np.float32)})
    except Exception:  # ONNX Runtime's errors share no narrower base class.
        return False
    return CUDA in session.get_providers()
