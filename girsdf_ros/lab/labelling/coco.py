"""Reads corrected boxes in COCO format, from CVAT or Label Studio, and names the pictures so
that each can be traced back to its recording and frame."""

import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import category as kind_of
from unicodedata import normalize

import numpy as np

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.files.documents import parse_json
from girsdf_ros.core.geometry import areas, clip_boxes
from girsdf_ros.core.records import Box, SceneObject
from girsdf_ros.lab.dataset.labels import fingerprint
from girsdf_ros.lab.labelling.keyframes import Keyframes
from girsdf_ros.sources.recordings import Recording

# The tools put folders and hashes before a picture's name, so only its end identifies it.
NAME_END = re.compile(r"-([0-9a-f]{8})-(\d{6,})\.\w+$")
LARGEST_JSON_BYTES = 500_000_000
MALFORMED = (
    ValueError,
    TypeError,
    KeyError,
    AttributeError,
    ArithmeticError,
    NotImplementedError,
    zipfile.BadZipFile,
)


def picture_name(recording: Recording) -> str:
    """A template for the file names of exported pictures; format it with the frame's number."""
    name = re.sub(r"[^A-Za-z0-9-]+", "_", recording.name)[:80]
    return f"{name}-{fingerprint(recording)}-{{:06}}.jpg"


@dataclass(frozen=True)
class Picture:
    """A picture that has been written to an export's folder."""

    name: str
    width: int
    height: int
    objects: Sequence[SceneObject]


@dataclass(frozen=True)
class Corrections:
    """The imported boxes of one recording, in fractions of the picture."""

    path: Path
    recording: str
    fractions: Keyframes

    def keyframes(self, size: tuple[int, int], count: int) -> Keyframes:
        if max(self.fractions) >= count:
            raise UserError(
                f"{self.path} has frame {max(self.fractions)}, past the end of {self.recording}. "
                "Keep the file names that --export gave."
            )
        scale = np.tile(size, 2)
        return {
            frame: [(label, tuple((scale * box).tolist())) for label, box in boxes]
            for frame, boxes in self.fractions.items()
        }


class CocoImport:
    """A .json, or the .zip that either tool downloads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._boxes: dict[str, dict[int, list[tuple[str, Box]]]] = defaultdict(dict)
        """By fingerprint and frame, in fractions of the picture, which a tool may have scaled."""
        try:
            for document in _documents(path):
                self._add(parse_json(document))
        except OSError as error:
            raise UserError(
                f"Cannot read {path}: {error.strerror}. Give a .json or .zip."
            ) from error
        except MALFORMED as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else one_line(error)
            raise UserError(f"{path} is not COCO: {cause}. Export it again, as COCO.") from error

    def of(self, recording: Recording) -> Corrections:
        frames = self._boxes.get(fingerprint(recording))
        if not frames:
            raise UserError(
                f"{self.path} has no picture of {recording.name}. Leave that recording out, or "
                "keep the file names that --export gave."
            )
        if not any(frames.values()):
            raise UserError(f"{self.path} has no box for {recording.name}. Save, and export again.")
        return Corrections(self.path, recording.name, frames)

    def _add(self, fields: Any) -> None:
        if not isinstance(fields, dict):
            raise TypeError("it is a list, like Label Studio's own JSON")
        labels = {int(each["id"]): _label(each["name"]) for each in _unique(fields, "categories")}
        images = {int(image["id"]): image for image in _unique(fields, "images")}
        boxes: dict[int, list[tuple[str, Box]]] = {image_id: [] for image_id in images}
        for drawn in fields["annotations"]:
            image_id, category = int(drawn["image_id"]), int(drawn["category_id"])
            if image_id not in images or category not in labels:
                raise ValueError(f"a box has the unlisted image {image_id} or category {category}")
            boxes[image_id].append((labels[category], _fractions(drawn, images[image_id])))
        for image_id, image in images.items():
            if named := NAME_END.search(image["file_name"].strip()):
                frames, frame = self._boxes[named[1]], int(named[2])
                if frame in frames:
                    raise UserError(f"{self.path} has {image['file_name']} twice. Keep one.")
                frames[frame] = boxes[image_id]
            elif boxes[image_id]:
                raise UserError(
                    f"{self.path} has boxes on {image['file_name']}, which names no frame. "
                    "Keep the file names that --export gave."
                )


def _documents(path: Path) -> Iterator[bytes]:
    if not zipfile.is_zipfile(path):
        _refuse_huge(path, path.stat().st_size)
        yield path.read_bytes()
        return
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.endswith(".json") and "__MACOSX" not in member.filename
        ]
        if not members:
            raise ValueError("it holds no .json")
        _refuse_huge(path, sum(member.file_size for member in members))
        for member in members:
            try:
                yield archive.read(member)
            except Exception as error:  # Each kind of compression has errors of its own.
                raise ValueError(f"the archive cannot be unpacked ({error})") from error


def _refuse_huge(path: Path, size: int) -> None:
    if size > LARGEST_JSON_BYTES:
        raise UserError(f"{path} has over {LARGEST_JSON_BYTES / 1e6:g} MB of JSON. Split the task.")


def _unique(fields: Any, section: str) -> list[Any]:
    entries = list(fields[section])
    if len({int(entry["id"]) for entry in entries}) < len(entries):
        raise ValueError(f"two {section} have one id")
    return entries


def _label(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError("a category has no name")
    label = normalize("NFC", " ".join(name.split()))
    if any(kind_of(letter) in ("Cc", "Cs") for letter in label):
        raise ValueError(f"the category {label!r} has a character that is not text")
    return label


def _fractions(drawn: Any, image: Any) -> Box:
    x, y, width, height = map(float, drawn["bbox"])
    centre, half = np.array([x + width / 2, y + height / 2]), np.array([width, height]) / 2
    # CVAT gives a rotated rectangle as it was before rotation; take the rotated one's bounds.
    angle = math.radians(float(dict(drawn.get("attributes") or {}).get("rotation", 0)))
    half = abs(math.cos(angle)) * half + abs(math.sin(angle)) * half[::-1]
    size = np.array([1 / float(image["width"]), 1 / float(image["height"])])
    box = clip_boxes(np.r_[(centre - half) * size, (centre + half) * size], 1, 1)
    if not areas(box) > 0 or max(x + width, y + height) <= 1:
        raise UserError(
            f"The box {drawn['bbox']} on {image['file_name']} covers no pixel of it. Delete it, or "
            "give x, y, width and height in pixels."
        )
    return tuple(box.tolist())
