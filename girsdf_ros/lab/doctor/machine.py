"""Checks of the install and of this computer."""

import importlib
import os
import platform
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.files.paths import cache_folder, share_folder
from girsdf_ros.lab.doctor.finding import REINSTALL, Finding
from girsdf_ros.nodes.bringup.restarts import SHARED_MEMORY

MODULES = (
    "girsdf_ros.intention.pipeline",
    "girsdf_ros.sources.bags.writer",
    "girsdf_ros.sources.glasses.source",
    "girsdf_ros.core.networks.building",
    "girsdf_ros.view.server",
    "huggingface_hub",
)
"""Importing these loads every library that the graph needs."""
FILES = (
    "resource/demo/scene.mp4",
    "resource/networks/detr-r50.onnx",
    "resource/view/index.html",
    "config/fastdds.xml",
)
MB = 2**20
MODEL_ROOM_MB = 400
SMALL_SEGMENTS_MB = 36
"""The shared memory of a graph with an arm and the view, less the eye_tracker's large segment."""
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


def install() -> Finding:
    if missing := [name for name in FILES if not (share_folder() / name).is_file()]:
        raise UserError(f"{share_folder()} lacks {', '.join(missing)}. {REINSTALL}")
    for module in MODULES:
        importlib.import_module(module)
    versions = (f"{n} {importlib.import_module(n).__version__}" for n in ("numpy", "cv2", "av"))
    return Finding("ok", f"Python {platform.python_version()}, {', '.join(versions)}.")


def model_cache() -> Finding:
    from girsdf_ros.core.networks.inference import open_session
    from girsdf_ros.intention.objects.detectors.detr import DETR

    folder = cache_folder()
    models = [path for path in DETR.cache_files() if path.is_file()]
    for model in models:
        try:
            open_session(model, "cpu")
        except UserError as error:
            raise UserError(f"{model} is damaged. Delete it; it will be made again.") from error
    if models:
        return Finding("ok", f"{folder} holds {' and '.join(model.name for model in models)}.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    elsewhere = "set XDG_CACHE_HOME to another folder"
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UserError(f"{folder} cannot be written. Correct {nearest}, or {elsewhere}.")
    if shutil.disk_usage(nearest).free < MODEL_ROOM_MB * MB:
        raise UserError(f"{folder} lacks {MODEL_ROOM_MB} MB. Free some room, or {elsewhere}.")
    return Finding("note", "No detector yet. The first run downloads it from huggingface.co.")


def gpu() -> Finding:
    from girsdf_ros.core.networks.inference import uses_cuda

    try:
        uses_cuda("cuda")
    except UserError as error:
        cause = one_line(error).partition(": ")[2].removesuffix(", or use --device cpu.")
        return Finding("note", f"Networks run on the CPU, since {cause} to use a GPU.")
    return Finding("ok", "CUDA works.")


def shared_memory() -> Finding:
    ours = share_folder() / "config" / "fastdds.xml"
    variable = next((name for name in PROFILE_VARIABLES if name in os.environ), None)
    try:
        segment_mb = _segment_mb(os.environ[variable] if variable else ours)
    except (OSError, ValueError, ET.ParseError) as error:
        remedy = f"Correct or unset {variable}." if variable else REINSTALL
        raise UserError(f"The DDS profile cannot be read: {one_line(error)}. {remedy}") from error
    if variable and segment_mb < _segment_mb(ours):
        raise UserError(
            f"The profile in {variable} has too small a shared-memory segment, so frames would be "
            f"lost. Add the transport in {ours} to it, or unset the variable."
        )
    if not os.access(SHARED_MEMORY, os.W_OK):
        raise UserError(f"{SHARED_MEMORY} cannot be written. Mount a tmpfs there, with mode 1777.")
    free_mb = shutil.disk_usage(SHARED_MEMORY).free / MB
    needed_mb = segment_mb + SMALL_SEGMENTS_MB
    if free_mb < needed_mb:
        raise UserError(
            f"{SHARED_MEMORY} has {free_mb:.0f} MB free, and a graph needs {needed_mb:.0f}. With "
            f"no ROS running, delete {SHARED_MEMORY}/fastrtps_*; in Docker, use --shm-size=256m."
        )
    return Finding("ok", f"A {segment_mb:.0f} MB segment for images, and {free_mb:.0f} MB free.")


def _segment_mb(profile: str | Path) -> float:
    sizes = ET.parse(profile).iterfind(".//{*}segment_size")
    return max((int(size.text or 0) for size in sizes), default=0) / MB
