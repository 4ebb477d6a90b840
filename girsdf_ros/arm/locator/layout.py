"""Reads where the tags lie and how large things are."""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from girsdf_ros.arm.locator.cards import MARKER_IDS, square_at
from girsdf_ros.arm.locator.shapes import SHAPES
from girsdf_ros.arm.records import Point
from girsdf_ros.core.config.loading import read_yaml
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import expanded, share_folder
from girsdf_ros.core.records import Floats
from girsdf_ros.intention.labels import plain

KEYS = ("frame", "table_z", "tag_size", "tags", "objects")
SPREAD = 0.35
MOST_FORMS = 4
TAG_SIZE_M = (0.03, 0.13)
"""The largest fits a page, with its card."""


@dataclass(frozen=True)
class Place:
    x: float
    y: float
    yaw: float


@dataclass(frozen=True)
class Kind:
    shape: str
    size: Point
    spread: float


@dataclass(frozen=True)
class Layout:
    frame: str
    table_z: float
    tag_size: float
    tags: Mapping[int, Place]
    kinds: Mapping[str, tuple[Kind, ...]]
    """The forms that each `plain` label may have."""

    def corners(self, tag_id: int) -> Floats:
        place = self.tags[tag_id]
        return square_at(place.x, place.y, self.table_z, place.yaw, self.tag_size)


def load_layout(path: str | Path = "") -> Layout:
    """The default layout, changed by the user's file if there is one."""
    default = read_yaml(share_folder() / "config" / "table.yaml", "table layout")
    own = read_yaml(expanded(path), "table layout") if path else default
    try:
        given = default | _mapping(own, "the file", KEYS)
        size = _number(given["tag_size"], "tag_size", *TAG_SIZE_M)
        return Layout(
            _frame(given["frame"]),
            _number(given["table_z"], "table_z", -2, 2),
            size,
            _tags(given["tags"], size),
            _kinds(default["objects"]) | _kinds(given["objects"] or {}),
        )
    except ValueError as error:
        raise UserError(f"In the table layout {path}, {error}") from error


def _frame(name: object) -> str:
    if not isinstance(name, str) or len(name.split()) != 1:
        raise ValueError(f"frame cannot be {name!r}; name the arm's base frame, such as base_link.")
    return name.strip()


def _tags(section: object, size: float) -> dict[int, Place]:
    tags: dict[int, Place] = {}
    last = min(MARKER_IDS.values()) - 1
    for name, entry in _mapping(section, "tags").items():
        if not name.isdecimal() or int(name) > last or int(name) in tags:
            raise ValueError(f"a tag cannot be {name!r}; give each its own id from 0 to {last}.")
        fields = _mapping(entry, f"tag {name}", ("x", "y", "yaw_deg"))
        x, y = (_number(fields.get(axis), f"tag {name}'s {axis}", -3, 3) for axis in "xy")
        yaw = _number(fields.get("yaw_deg", 0), f"tag {name}'s yaw_deg", -360, 360, "degrees")
        tags[int(name)] = Place(x, y, math.radians(yaw))
    if not tags:
        raise ValueError("there are no tags; list at least one.")
    for (first, a), (second, b) in combinations(tags.items(), 2):
        if math.hypot(a.x - b.x, a.y - b.y) < size:
            raise ValueError(f"tags {first} and {second} overlap; give their centres in metres.")
    return tags


def _kinds(section: object) -> dict[str, tuple[Kind, ...]]:
    kinds: dict[str, tuple[Kind, ...]] = {}
    for label, entry in _mapping(section, "objects").items():
        if plain(label) in kinds:
            raise ValueError(f"{plain(label)} stands twice; keep one.")
        forms = entry if isinstance(entry, list) and entry else [entry]
        if len(forms) > MOST_FORMS:
            raise ValueError(f"{label} has {len(forms)} forms; give at most {MOST_FORMS}.")
        kinds[plain(label)] = tuple(_kind(form, label) for form in forms)
    return kinds


def _kind(entry: object, label: str) -> Kind:
    fields = _mapping(entry, label, ("shape", "size", "spread"))
    shape, sides = plain(str(fields.get("shape", ""))), fields.get("size")
    if shape not in SHAPES:
        raise ValueError(f"{label}'s shape cannot be {shape!r}; give {', '.join(SHAPES)}.")
    if not isinstance(sides, list) or len(sides) != 3:
        raise ValueError(f"{label} needs size: [length, width, height], such as [0.1, 0.1, 0.2].")
    length, width, height = (_number(side, f"{label}'s size", 0.002, 1) for side in sides)
    spread = _number(fields.get("spread", SPREAD), f"{label}'s spread", 0.02, 1, "of its size")
    return Kind(shape, (max(length, width), min(length, width), height), spread)


def _mapping(value: object, name: str, keys: Iterable[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} should hold lines of `name: value`, as in config/table.yaml.")
    for key in value:
        if keys and key not in keys:
            if key.isdecimal():
                raise ValueError(f"{name} has a stray {key}; write numbers with a decimal point.")
            nearest = difflib.get_close_matches(key.casefold(), list(keys), n=1, cutoff=0)[0]
            raise ValueError(f"{name} has the unknown key {key!r}; did you mean {nearest}?")
    return value


def _number(value: object, name: str, low: float, high: float, unit: str = "metres") -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        fault = "is missing" if value is None else f"cannot be {value!r}"
        raise ValueError(f"{name} {fault}; give a number from {low:g} to {high:g} {unit}.")
    return number
