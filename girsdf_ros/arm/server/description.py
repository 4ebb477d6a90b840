"""The YAML file that describes an arm. docs/arms.md explains each key."""

import math
import re
from pathlib import Path
from typing import Any

from girsdf_ros.arm.planner.arm import Arm, Gripper, Joint, Span
from girsdf_ros.core.config.loading import read_yaml
from girsdf_ros.core.errors import UserError, nearest
from girsdf_ros.core.files.paths import expanded, share_folder

SIM = "sim"
DEFAULT_TOPICS = {
    "trajectory": "joint_trajectory_controller/joint_trajectory",
    "gripper": "gripper_controller/joint_trajectory",
    "joint_states": "joint_states",
}
TOPIC_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def read_arm(name_or_path: str | Path) -> Arm:
    """`sim`, or a file. Its model is loaded too, so that an arm that is returned can be served."""
    simulated = name_or_path == SIM
    path = share_folder() / "config/arms/sim.yaml" if simulated else expanded(name_or_path)
    content = read_yaml(path, "arm description")
    try:
        arm = _arm(content, path.parent, simulated)
        # Imported here, since it loads MuJoCo.
        from girsdf_ros.arm.planner.kinematics import Chain

        Chain(arm)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return arm


class _Section:
    def __init__(self, content: Any, name: str, required: str, optional: str = "") -> None:
        self._prefix = f"{name}." if name else ""
        known = [*required.split(), *optional.split()]
        if not isinstance(content, dict):
            raise UserError(
                f"{name or 'The file'} should have the keys {', '.join(known)}, "
                "as in config/arms/example.yaml."
            )
        for key in content:
            if key not in known:
                raise UserError(
                    f"There is no key {self._prefix}{key}; did you mean {nearest(key, known)}?"
                )
        for key in required.split():
            if key not in content:
                raise UserError(f"{self._prefix}{key} is missing; see config/arms/example.yaml.")
        self.content = content

    def refuse(self, key: str, wanted: str) -> UserError:
        return UserError(f"{self._prefix}{key} cannot be {self.content[key]!r}; give {wanted}.")

    def text(self, key: str) -> str:
        value = self.content[key]
        if not isinstance(value, str) or not value.strip():
            raise self.refuse(key, "a name")
        return value.strip()

    def number(self, key: str, low: float, high: float, unit: str = "m") -> float:
        value = _float(self.content[key])
        if not low <= value <= high:
            raise self.refuse(key, f"a number from {low:g} to {high:g} {unit}")
        return value

    def numbers(self, key: str, count: int, low: float, high: float, unit: str = "m") -> Any:
        given = self.content[key]
        values = tuple(map(_float, given)) if isinstance(given, list) else ()
        if len(values) != count or not all(low <= value <= high for value in values):
            raise self.refuse(key, f"a list of {count} numbers from {low:g} to {high:g} {unit}")
        return values

    def span(self, key: str, most: float, unit: str = "m") -> Span:
        low, high = self.numbers(key, 2, -most, most, unit)
        if low >= high:
            raise self.refuse(key, "the lower end first")
        return low, high


def _float(text: Any) -> float:
    try:
        return float(text)
    except (TypeError, ValueError):
        return math.nan


def _arm(content: Any, folder: Path, simulated: bool) -> Arm:
    keys = "model base_frame tool_frame joints gripper limits workspace table_height present"
    top = _Section(content, "", keys, "topics")
    limits = _Section(
        content["limits"], "limits", "tool_speed following_error clearance head_keep_out"
    )
    workspace = _Section(content["workspace"], "workspace", "x y z")
    if not isinstance(content["joints"], dict):
        raise top.refuse("joints", "each joint's name, with its speed and radius beneath it")
    arm = Arm(
        simulated=simulated,
        model=folder / expanded(top.text("model")),
        base_frame=top.text("base_frame"),
        tool_frame=top.text("tool_frame"),
        joints=tuple(_joint(*item) for item in content["joints"].items()),
        gripper=_gripper(content["gripper"]),
        topics=_topics(content.get("topics") or {}, simulated),
        tool_speed=limits.number("tool_speed", 0.02, 0.5, "m/s"),
        following_error=limits.number("following_error", 0.002, 0.05),
        clearance=limits.number("clearance", 0.002, 0.1),
        head_keep_out=limits.number("head_keep_out", 0.2, 1.0),
        workspace=tuple(workspace.span(axis, 3.0) for axis in "xyz"),
        table_height=top.number("table_height", -2.0, 2.0),
        present=top.numbers("present", 3, -3.0, 3.0),
    )
    if not all(low <= v <= high for v, (low, high) in zip(arm.present, arm.workspace, strict=True)):
        raise top.refuse("present", "a point inside the workspace")
    if arm.present[2] < arm.table_height + 0.05:
        raise top.refuse("present", "a point at least 0.05 m above table_height")
    if arm.gripper.joint in arm.joint_names:
        raise UserError(f"{arm.gripper.joint} is the gripper's joint; take it out of joints.")
    return arm


def _joint(name: str, content: Any) -> Joint:
    joint = _Section(content, f"joints.{name}", "speed radius", "offset range")
    return Joint(
        name,
        joint.number("speed", 0.02, 3.2, "rad/s"),
        joint.number("radius", 0.01, 0.3),
        joint.number("offset", -0.5, 0.5) if "offset" in content else 0.0,
        joint.span("range", 13.0, "rad") if "range" in content else (-math.inf, math.inf),
    )


def _gripper(content: Any) -> Gripper:
    keys = "joint open closed opening speed reach closes_along finger palm"
    section = _Section(content, "gripper", keys)
    gripper = Gripper(
        joint=section.text("joint"),
        open=section.number("open", -7.0, 7.0, "in the joint's unit, m or rad"),
        closed=section.number("closed", -7.0, 7.0, "in the joint's unit, m or rad"),
        opening=section.number("opening", 0.02, 0.3),
        speed=section.number("speed", 0.01, 0.3, "m/s"),
        reach=section.number("reach", -0.1, 0.6),
        closes_along=section.text("closes_along").lower(),
        finger=section.numbers("finger", 3, 0.002, 0.3),
        palm=section.numbers("palm", 3, 0.005, 0.4),
    )
    if gripper.open == gripper.closed:
        raise section.refuse("open", "another position than closed")
    if gripper.closes_along not in ("x", "y"):
        raise section.refuse("closes_along", "x or y")
    return gripper


def _topics(content: Any, simulated: bool) -> dict[str, str]:
    section = _Section(content, "topics", "", " ".join(DEFAULT_TOPICS))
    for key in content:
        if not TOPIC_NAME.fullmatch(section.text(key)):
            raise section.refuse(key, f"a topic's name, such as {DEFAULT_TOPICS[key]}")
    topics = DEFAULT_TOPICS | {key: section.text(key) for key in content}
    if len(set(topics.values())) < len(topics):
        raise UserError("Two topics are the same; the arm and the gripper need a controller each.")
    return {key: f"{SIM}/{name}" for key, name in DEFAULT_TOPICS.items()} if simulated else topics
