"""The YAML file that describes an arm. config/arms/example.yaml explains each key."""

from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, TypeAdapter, model_validator

from girsdf_ros.arm.planner.arm import Arm, Gripper, JointLimits, Limits, Name, Workspace
from girsdf_ros.arm.records import Point
from girsdf_ros.core.config.validation import Section, as_user_errors, number, numbers, text
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.documents import read_yaml
from girsdf_ros.core.files.paths import expanded, share_folder
from girsdf_ros.core.topics import ROS_NAME

SIM = "sim"
Topic = Annotated[str, text("a topic's name, such as arm/joint_states", f"(?a)^{ROS_NAME}$")]


@dataclass(frozen=True)
class _Topics(Section):
    trajectory: Topic = "joint_trajectory_controller/joint_trajectory"
    gripper: Topic = "gripper_controller/joint_trajectory"
    joint_states: Topic = "joint_states"


DEFAULT_TOPICS = _Topics()
SIM_TOPICS = {key: f"{SIM}/{name}" for key, name in asdict(DEFAULT_TOPICS).items()}


@dataclass(frozen=True)
class _Description(Section):
    model: Name
    base_frame: Name
    tool_frame: Name
    joints: dict[str, JointLimits]
    gripper: Gripper
    limits: Limits
    workspace: Workspace
    table_height: Annotated[float, number(-2, 2, "m")]
    present: Annotated[Point, numbers(3, -3, 3, "m")]
    topics: Annotated[_Topics, BeforeValidator(lambda given: given or {})] = DEFAULT_TOPICS

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        refusal = f"present cannot be {list(self.present)}; give a point"
        spans = zip(self.present, astuple(self.workspace), strict=True)
        if not all(low <= value <= high for value, (low, high) in spans):
            raise UserError(f"{refusal} inside the workspace.")
        if self.present[2] < self.table_height + 0.05:
            raise UserError(f"{refusal} at least 0.05 m above table_height.")
        if self.gripper.joint in self.joints:
            raise UserError(f"{self.gripper.joint} is the gripper's joint; take it out of joints.")
        if len(set(astuple(self.topics))) < len(SIM_TOPICS):
            raise UserError(
                "Two topics are the same; the arm and the gripper need a controller each."
            )
        return self


def read_arm(name_or_path: str | Path) -> Arm:
    """Reads `sim` or a file. The model is loaded too, so that its faults show before serving."""
    simulated = name_or_path == SIM
    path = share_folder() / "config/arms/sim.yaml" if simulated else expanded(name_or_path)
    content = read_yaml(path, "arm description")
    with as_user_errors(path, "config/arms/example.yaml"):
        given = TypeAdapter(_Description).validate_python(content)
        arm = Arm(
            simulated=simulated,
            model=path.parent / expanded(given.model),
            base_frame=given.base_frame,
            tool_frame=given.tool_frame,
            joint_names=tuple(given.joints),
            joints=tuple(given.joints.values()),
            gripper=given.gripper,
            topics=SIM_TOPICS if simulated else asdict(given.topics),
            workspace=astuple(given.workspace),
            table_height=given.table_height,
            present=given.present,
            **asdict(given.limits),
        )
        # Imported here, since it loads MuJoCo.
        from girsdf_ros.arm.planner.kinematics import Chain

        Chain(arm)
    return arm
