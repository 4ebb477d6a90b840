"""An arm's joints, gripper and limits, and the values that its description may give them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from girsdf_ros.arm.records import Point
from girsdf_ros.core.config.validation import Section, choice, number, numbers, text

Span = tuple[float, float]


def _ascending(span: Span) -> Span:
    if span[0] >= span[1]:
        raise ValueError(f"cannot be {list(span)}; give the lower end first.")
    return span


Extent = Annotated[Span, numbers(2, -3, 3, "m"), AfterValidator(_ascending)]
JointRange = Annotated[Span, numbers(2, -13, 13, "rad"), AfterValidator(_ascending)]
Name = Annotated[str, text("a name", r"\S")]
FingerPosition = Annotated[float, number(-7, 7, "in the joint's unit, m or rad")]


@dataclass(frozen=True)
class JointLimits(Section):
    speed: Annotated[float, number(0.02, 3.2, "rad/s")]
    radius: Annotated[float, number(0.01, 0.3, "m")]
    """The link lies inside a capsule of this radius, from this joint to the next."""
    offset: Annotated[float, number(-0.5, 0.5, "m")] = 0.0
    """How far that capsule is moved along this joint's axis."""
    range: JointRange = (-math.inf, math.inf)


@dataclass(frozen=True)
class Gripper(Section):
    joint: Name
    open: FingerPosition
    closed: FingerPosition
    opening: Annotated[float, number(0.02, 0.3, "m")]
    speed: Annotated[float, number(0.01, 0.3, "m/s")]
    reach: Annotated[float, number(-0.1, 0.6, "m")]
    closes_along: Annotated[str, choice(("x", "y"), lambda axis: axis.strip().lower())]
    finger: Annotated[Point, numbers(3, 0.002, 0.3, "m")]
    """Sized like `palm`: along the closing direction, across it, and along the tool's z."""
    palm: Annotated[Point, numbers(3, 0.005, 0.4, "m")]

    @model_validator(mode="after")
    def _check_travel(self) -> Self:
        if self.open == self.closed:
            raise ValueError(f"cannot be open at {self.open:g}; give another position than closed.")
        return self

    def width(self, position: float) -> float:
        return self.opening * (position - self.closed) / (self.open - self.closed)


@dataclass(frozen=True)
class Workspace(Section):
    x: Extent
    y: Extent
    z: Extent


@dataclass(frozen=True)
class Limits(Section):
    tool_speed: Annotated[float, number(0.02, 0.5, "m/s")]
    following_error: Annotated[float, number(0.002, 0.05, "m")]
    clearance: Annotated[float, number(0.002, 0.1, "m")]
    head_keep_out: Annotated[float, number(0.2, 1.0, "m")]


@dataclass(frozen=True)
class Arm(Limits):
    simulated: bool
    model: Path
    base_frame: str
    tool_frame: str
    joint_names: tuple[str, ...]
    joints: tuple[JointLimits, ...]
    gripper: Gripper
    topics: dict[str, str]
    workspace: tuple[Span, ...]
    table_height: float
    present: Point
