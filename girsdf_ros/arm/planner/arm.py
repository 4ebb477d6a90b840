"""An arm's joints, gripper and limits, as its description gives them."""

from dataclasses import dataclass
from pathlib import Path

from girsdf_ros.arm.records import Point

Span = tuple[float, float]


@dataclass(frozen=True)
class Joint:
    name: str
    speed: float
    radius: float
    """Of a capsule from this joint to the next that contains the link."""
    offset: float
    """Of that capsule, along this joint's axis."""
    range: Span


@dataclass(frozen=True)
class Gripper:
    joint: str
    open: float
    closed: float
    opening: float
    speed: float
    reach: float
    closes_along: str
    finger: Point
    """Like `palm`: along the closing direction, across it, and along the tool's z."""
    palm: Point

    def width(self, position: float) -> float:
        return self.opening * (position - self.closed) / (self.open - self.closed)

    @property
    def position_per_width(self) -> float:
        return (self.open - self.closed) / self.opening


@dataclass(frozen=True)
class Arm:
    simulated: bool
    model: Path
    base_frame: str
    tool_frame: str
    joints: tuple[Joint, ...]
    gripper: Gripper
    topics: dict[str, str]
    tool_speed: float
    following_error: float
    clearance: float
    head_keep_out: float
    workspace: tuple[Span, ...]
    table_height: float
    present: Point

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)
