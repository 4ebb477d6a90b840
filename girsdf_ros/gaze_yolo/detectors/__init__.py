"""Object detectors, a file each."""

from functools import cache
from pathlib import Path

from girsdf_ros.gaze_yolo.detectors.detector import Detector
from girsdf_ros.gaze_yolo.detectors.detr import Detr
from girsdf_ros.gaze_yolo.detectors.yolo import Yolo

NAMED_DETECTORS = {"detr-r50": Detr}


@cache
def open_detector(name_or_path: str, device: str) -> Detector:
    if name_or_path in NAMED_DETECTORS:
        return NAMED_DETECTORS[name_or_path](device)
    return Yolo(Path(name_or_path).expanduser(), device)
