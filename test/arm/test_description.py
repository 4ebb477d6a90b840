import subprocess
import sys

import numpy as np
import pytest

from girsdf_ros.arm.planner.kinematics import Chain
from girsdf_ros.arm.planner.plan import Planner
from girsdf_ros.arm.records import GraspGoal
from girsdf_ros.arm.server.description import read_arm
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import share_folder
from test.arm.rig import HEAD, things

EXAMPLE = (share_folder() / "config/arms/example.yaml").read_text()
QUARTER = np.pi / 2
# An arm with an offset wrist, on a stand, as makers' files describe them.
JOINTS = [
    ("stand", "fixed", "base_link", "1 2 0.7", "0 0 0.6"),
    ("flip", "fixed", "base_inertia", "0 0 0", f"0 0 {np.pi}"),
    ("shoulder_pan_joint", "revolute", "shoulder", "0 0 0.16", "0 0 0"),
    ("shoulder_lift_joint", "revolute", "upper_arm", "0 0 0", f"{QUARTER} 0 0"),
    ("elbow_joint", "revolute", "forearm", "-0.42 0 0", "0 0 0"),
    ("wrist_1_joint", "revolute", "wrist_1", "-0.39 0 0.13", "0 0 0"),
    ("wrist_2_joint", "revolute", "wrist_2", "0 -0.1 0", f"{QUARTER} 0 0"),
    ("wrist_3_joint", "continuous", "wrist_3", "0 0.1 0", f"{-QUARTER} 0 0"),
    ("flange", "fixed", "tool0", "0 0 0", "0 0 0"),
    ("finger_joint", "revolute", "finger", "0.03 0 0.1", "0 0 0"),
]
POINTING_DOWN = np.array([0, -1, 1, -1, -1, 0]) * QUARTER


def urdf():
    text, parent = '<robot name="arm"><link name="world"/>', "world"
    for name, kind, link, xyz, rpy in JOINTS:
        limit = '<limit lower="-6" upper="6" velocity="3" effort="9"/>' * (kind == "revolute")
        text += f"""
          <link name="{link}">
            <visual><geometry><mesh filename="package://arm/{link}.dae"/></geometry></visual>
            <collision><geometry><mesh filename="package://arm/{link}.stl"/></geometry></collision>
          </link>
          <joint name="{name}" type="{kind}">
            <parent link="{parent}"/><child link="{link}"/>
            <origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="0 0 1"/>{limit}
          </joint>"""
        parent = link
    return f"""{text}
      <link name="other_finger"/>
      <joint name="other_finger_joint" type="revolute">
        <parent link="tool0"/><child link="other_finger"/>
        <limit lower="-1" upper="0" velocity="1" effort="9"/>
        <mimic joint="finger_joint" multiplier="-1"/>
      </joint>
      <ros2_control name="arm" type="system"><joint name="elbow_joint"/></ros2_control>
    </robot>"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "my_arm.urdf").write_text(urdf())

    def read(old="", new=""):
        assert old in EXAMPLE
        (tmp_path / "arm.yaml").write_text(EXAMPLE.replace(old, new))
        return read_arm(tmp_path / "arm.yaml")

    return read


def test_a_urdf_with_absent_meshes_and_a_mimic_finger_gives_poses_in_the_base_frame(read):
    tip = Chain(read()).pose(POINTING_DOWN)
    assert tip.position == pytest.approx([0.39 + 0.1, 0.13, 0.16 + 0.42 - 0.1 - 0.24])
    assert tip.rotation[:, 2] == pytest.approx([0, 0, -1])
    turned = Chain(read("closes_along: x", "closes_along: y")).pose(POINTING_DOWN)
    assert turned.rotation[:, 0] == pytest.approx(tip.rotation[:, 1])


@pytest.mark.parametrize("tilt", [0, 0.5])
def test_the_example_arm_plans_a_grasp_even_from_a_tilted_wrist(read, tilt):
    arm, apple = read(), things()["apple"]
    start = np.append(POINTING_DOWN + tilt * np.eye(6)[3], arm.gripper.opening)
    plan = Planner(arm).plan(GraspGoal(apple, (things()["bowl"],), HEAD), start, None)
    closing = next(step for step in plan.steps if step.phase == "close")
    tip = Chain(arm).pose(closing.motion.states[0, :-1])
    assert tip.position[:2] == pytest.approx(apple.centre[:2], abs=1e-3)
    assert tip.rotation[:, 2] == pytest.approx([0, 0, -1], abs=1e-3)


def test_a_gripper_whose_joint_grows_as_it_closes_is_read_as_a_width(read):
    gripper = read().gripper
    assert [gripper.width(angle) for angle in (0, 0.35, 0.7)] == pytest.approx([0.14, 0.07, 0])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("tool_speed:", "toolspeed:", "Did you mean tool_speed"),
        ("tool_speed: 0.15", "tool_speed: 150", "from 0.02 to 0.5 m/s"),
        ("tool_speed: 0.15", "tool_speed: nan", "limits.tool_speed cannot be"),
        ("tool_speed: 0.15", "tool_speed: 0,15", "cannot be '0,15'"),
        ("  head_keep_out: 0.35", "", "limits.head_keep_out is missing"),
        ("x: [0.25, 0.7]", "x: [0.7, 0.25]", "lower end first"),
        ("x: [0.25, 0.7]", "x: 0.7", "a list of 2 numbers"),
        ("[0.5, 0.0, 0.15]", "[0.9, 0.0, 0.15]", "inside the workspace"),
        ("tool_frame: tool0", "tool_frame: tool_0", "Did you mean tool0"),
        ("tool_frame: tool0", "tool_frame: TOOL0", "Did you mean tool0"),
        ("tool_frame: tool0", "tool_frame: forearm", "six or more"),
        ("base_frame: base_link", "base_frame: other_finger", "does not carry"),
        ("elbow_joint:", "elbow:", "from the base on: shoulder_pan_joint, "),
        ("[-1.6, 1.6]", "[7, 8]", "outside the model's"),
        ("my_arm.urdf", "my_arm.urdf.xacro", "expand a xacro"),
        ("closed: 0.7", "closed: 0", "another position"),
        ("joint_states: joint_states", "joint_states: joint states", "a topic's name"),
        (
            "gripper: gripper_controller",
            "gripper: joint_trajectory_controller",
            "a controller each",
        ),
        (EXAMPLE, "", "should have the keys"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_remedy(read, old, new, complaint):
    with pytest.raises(UserError, match=complaint):
        read(old, new)


def test_a_broken_model_is_named(read, tmp_path):
    (tmp_path / "my_arm.urdf").write_text(urdf()[:500])
    with pytest.raises(UserError, match="Cannot read the model"):
        read()


def test_the_simulated_arms_topics_are_under_sim_even_if_its_file_is_given_by_path():
    for name in ("sim", share_folder() / "config/arms/sim.yaml"):
        assert all(topic.startswith("sim/") for topic in read_arm(name).topics.values())


def test_the_reader_can_be_imported_without_mujoco_or_ros():
    code = "import sys, girsdf_ros.arm.server.description; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mujoco", "rclpy"} & set(loaded)
