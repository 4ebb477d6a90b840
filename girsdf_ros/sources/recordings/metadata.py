"""The small files that describe a recording."""

from pathlib import Path
from typing import Any

from girsdf_ros.core.camera import Camera, read_neon_calibration, read_scene_camera
from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.files.documents import LARGEST_JSON_BYTES, parse_json, read_bytes


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = parse_json(read_bytes(path, "recording's description"))
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {one_line(error)}. Correct it.") from error
    if not isinstance(fields, dict):
        raise UserError(f'{path} must hold one JSON object, {{"name": value, ...}}. Correct it.')
    return {name.strip().casefold(): value for name, value in fields.items()}


def read_description(folder: Path) -> dict[str, Any]:
    """The fields of the folder's recording.json, if it has one."""
    return read_json(path) if (path := folder / "recording.json").exists() else {}


def calibration_in(folder: Path, video_size: tuple[int, int]) -> Camera | None:
    """The recording's own intrinsics, at the size that they were measured for."""
    if (path := folder / "scene_camera.json").exists():
        return read_scene_camera(path, video_size)
    # Neon Player writes this one, but another recording may use the name for something else.
    if (path := folder / "calibration.json").is_file():
        with path.open("rb") as file:
            if b'"scene_camera_' in file.read(LARGEST_JSON_BYTES):
                return read_scene_camera(path, video_size)
    if (path := folder / "calibration.bin").exists():
        return read_neon_calibration(path)
    return None
