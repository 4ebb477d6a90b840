"""Reads where the tags lie and how large things are."""

import math
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, model_validator

from girsdf_ros.arm.locator.cards import MARKER_IDS, square_at
from girsdf_ros.arm.locator.shapes import SHAPES
from girsdf_ros.arm.records import Point
from girsdf_ros.core.config.validation import (
    Section,
    as_user_errors,
    choice,
    number,
    numbers,
    text,
    with_normal_keys,
)
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.documents import read_yaml
from girsdf_ros.core.files.paths import expanded, share_folder
from girsdf_ros.core.records import Floats
from girsdf_ros.intention.labels import plain

DEFAULT_LAYOUT = "config/table.yaml"
MOST_FORMS = 4
LAST_TAG_ID = min(MARKER_IDS.values()) - 1


def _longer_side_first(size: Point) -> Point:
    return max(size[:2]), min(size[:2]), size[2]


def _tag_id(name: str) -> str:
    if not name.isdecimal() or int(name) > LAST_TAG_ID:
        raise ValueError(f"cannot have {name!r}; give each tag its own id from 0 to {LAST_TAG_ID}.")
    return str(int(name))


def _as_forms(entry: Any) -> list[Any]:
    forms = entry if isinstance(entry, list) and entry else [entry]
    if len(forms) > MOST_FORMS:
        raise ValueError(f"has {len(forms)} forms; give at most {MOST_FORMS}.")
    return forms


@dataclass(frozen=True)
class Place(Section):
    x: Annotated[float, number(-3, 3, "metres")]
    y: Annotated[float, number(-3, 3, "metres")]
    yaw_deg: Annotated[float, number(-360, 360, "degrees")] = 0.0

    @property
    def yaw(self) -> float:
        return math.radians(self.yaw_deg)


@dataclass(frozen=True)
class Kind(Section):
    shape: Annotated[str, choice(SHAPES, plain)]
    size: Annotated[
        Point,
        numbers(3, 0.002, 1, "metres: length, width and height"),
        AfterValidator(_longer_side_first),
    ]
    spread: Annotated[float, number(0.02, 1, "of its size")] = 0.35


Tags = Annotated[dict[int, Place], BeforeValidator(lambda tags: with_normal_keys(tags, _tag_id))]
Forms = Annotated[tuple[Kind, ...], BeforeValidator(_as_forms)]
Kinds = Annotated[dict[str, Forms], BeforeValidator(lambda own: with_normal_keys(own or {}, plain))]


@dataclass(frozen=True)
class Layout(Section):
    frame: Annotated[str, text("the name of the arm's base frame, such as base_link", r"^\S+$")]
    table_z: Annotated[float, number(-2, 2, "metres")]
    tag_size: Annotated[float, number(0.03, 0.13, "metres")]
    """A larger tag's card would not fit on a page."""
    tags: Tags
    kinds: Kinds = field(metadata={"alias": "objects"})
    """The forms that each `plain` label may have."""

    @model_validator(mode="after")
    def _check_tags(self) -> Self:
        if not self.tags:
            raise UserError("there are no tags; list at least one.")
        for (first, a), (second, b) in combinations(self.tags.items(), 2):
            if math.hypot(a.x - b.x, a.y - b.y) < self.tag_size:
                raise UserError(f"tags {first} and {second} overlap; give their centres in metres.")
        return self

    def corners(self, tag_id: int) -> Floats:
        place = self.tags[tag_id]
        return square_at(place.x, place.y, self.table_z, place.yaw, self.tag_size)


def load_layout(path: str | Path = "") -> Layout:
    """The default layout, changed by the user's file if there is one."""
    default = read_yaml(share_folder() / DEFAULT_LAYOUT, "table layout")
    own = read_yaml(expanded(path), "table layout") if path else {}
    validate = TypeAdapter(Layout).validate_python
    with as_user_errors(path or DEFAULT_LAYOUT, DEFAULT_LAYOUT):
        layout = validate(default | own if isinstance(own, dict) else own)
        return replace(layout, kinds=validate(default).kinds | layout.kinds)
