"""How often the default pipeline names a looked-at object in photographs, under scripted gaze.

    python -m tools.small_objects FOLDER [NODE.PARAMETER=VALUE ...]

FOLDER holds the photographs and boxes.csv: image, label, centre_x, centre_y, width, height, the
last four as fractions of the image.
"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from girsdf_ros.core.camera import guessed_camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.options import overrides_from
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.geometry import fit_size, from_centres, iou
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.core.records import Gaze
from girsdf_ros.intention.labels import GRASPABLE
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.source import Frame

CAMERA = guessed_camera(1088, 1080)
SMALLEST = 0.04
FRAMES = 44
NOISE_PX = 5.0


class Look(Recording):
    """A second and a half on the middle of one object, with its photograph filling the width."""

    frame_count = FRAMES

    def __init__(self, folder: Path, row: dict[str, str]) -> None:
        super().__init__(folder / row["image"])
        photo = np.asarray(cv2.imread(str(self.path)))
        width, height = fit_size(photo.shape[1], photo.shape[0], CAMERA.height)
        x, y = (CAMERA.width - width) // 2, (CAMERA.height - height) // 2
        self._image = np.full((CAMERA.height, CAMERA.width, 3), 114, np.uint8)
        self._image[y : y + height, x : x + width] = cv2.resize(photo, (width, height))
        fractions = [[float(row[name]) for name in ("centre_x", "centre_y", "width", "height")]]
        self.box = from_centres(np.array(fractions)) * np.tile((width, height), 2) + (x, y, x, y)

    @staticmethod
    def recognises(path: Path) -> bool:
        return False

    def frames(self) -> Iterator[Frame]:
        picture = av.VideoFrame.from_ndarray(self._image, "bgr24")
        return (Frame(index / 30, CAMERA, picture) for index in range(FRAMES))

    def gaze(self) -> Iterator[Gaze]:
        times = np.arange(0, FRAMES / 30, 1 / 200)
        middle = self.box.reshape(2, 2).mean(axis=0)
        yield Gaze(times, np.random.default_rng(0).normal(middle, NOISE_PX, (len(times), 2)))


def outcome(folder: Path, settings: Settings, row: dict[str, str]) -> tuple[bool, bool]:
    """Whether the last intention has the object's label, and whether also about its box."""
    look = Look(folder, row)
    *_, last = (step.intention for step in run_recording(look, settings))
    named = last.label == row["label"]
    return named, named and bool(iou(look.box, np.array([last.box])) > 0.3)


def main(folder: Path, assignments: list[str]) -> None:
    with (folder / "boxes.csv").open(newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["label"] in GRASPABLE
            and min(float(row["width"]), float(row["height"])) >= SMALLEST
        ]
    work = partial(outcome, folder, load_settings(overrides_from({}, assignments)))
    named, placed = np.mean(list(map_in_processes(work, rows)), axis=0)
    print(f"{len(rows)} objects: {named:.1%} named, {placed:.1%} named with box IoU above 0.3")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
