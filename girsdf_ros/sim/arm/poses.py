"""The simulation's poses on disk: a row of doubles, ROS time and then MuJoCo's qpos, per change."""

from pathlib import Path

import numpy as np

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Floats

SIGNATURE = b"girsdf poses 1\n"


class PoseLog:
    def __init__(self, path: Path) -> None:
        if path.exists() and path.stat().st_size and not _is_log(path):
            raise UserError(f"{path} holds something else; give sim_arm.poses another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        # Unbuffered, so that it can be read while it grows, and after the node was killed.
        self._file = path.open("wb", buffering=0)
        self._file.write(SIGNATURE)

    def add(self, time: float, qpos: Floats) -> None:
        self._file.write(np.append(time, qpos).astype("<f8").tobytes())

    def close(self) -> None:
        self._file.close()


def read_poses(path: Path, coordinates: int) -> tuple[Floats, Floats]:
    """The times, and a row of coordinates for each."""
    if not path.is_file() or not _is_log(path):
        raise UserError(f"{path} has no poses; give the file that sim_arm.poses named.")
    width = 1 + coordinates
    rows = (path.stat().st_size - len(SIGNATURE)) // (8 * width)
    values = np.fromfile(path, "<f8", rows * width, offset=len(SIGNATURE)).reshape(rows, width)
    return values[:, 0], values[:, 1:]


def _is_log(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE
