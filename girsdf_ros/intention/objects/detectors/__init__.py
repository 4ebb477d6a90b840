"""Object detectors, one in each file, and the function that opens one by name or path."""

from functools import cache

from girsdf_ros.core.errors import UserError, did_you_mean
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.intention.objects.detectors.detector import Detector
from girsdf_ros.intention.objects.detectors.detr import Detr
from girsdf_ros.intention.objects.detectors.yolo import Yolo

DEFAULT_DETECTOR = "detr-r50"
NAMED_DETECTORS = {DEFAULT_DETECTOR: Detr}


@cache
def open_detector(name_or_path: str, device: str) -> Detector:
    if name_or_path in NAMED_DETECTORS:
        return NAMED_DETECTORS[name_or_path](device)
    path = expanded(name_or_path)
    if not path.is_file():
        names = " or ".join(NAMED_DETECTORS)
        raise UserError(
            f"There is no detector {path}; give {names}, or a YOLO ONNX file."
            + did_you_mean(name_or_path, NAMED_DETECTORS)
        )
    return Yolo(path, device)
