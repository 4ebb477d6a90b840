"""Opens ONNX models on the device that was asked for."""

import ctypes
from pathlib import Path

import onnxruntime as ort

from girsdf_ros.common.errors import UserError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def open_session(path: Path, device: str) -> ort.InferenceSession:
    """On the CPU it runs in the calling thread alone, and so at that thread's priority."""
    if not path.is_file():
        raise UserError(f"There is no model file {path}; check the path.")
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    # ONNX Runtime's own log is many lines of C++ for what is reported below in one.
    options.log_severity_level = 4
    ort.set_default_logger_severity(4)
    providers = [CUDA, CPU] if device != "cpu" and _has_cuda_driver() else [CPU]
    try:
        session = ort.InferenceSession(str(path), options, providers=providers)
    except Exception as error:  # its errors share no narrower base class
        raise UserError(
            f"{path} is not an ONNX model that can be loaded; export the model to ONNX again."
        ) from error
    # A provider whose libraries are missing is dropped without an error.
    if device == "cuda" and CUDA not in session.get_providers():
        raise UserError(
            "CUDA was asked for but does not load; install NVIDIA's driver, CUDA and cuDNN, "
            "or use --device cpu."
        )
    return session


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return CUDA in ort.get_available_providers()
