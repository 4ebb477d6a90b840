"""From a recording to an arm, through the commands that users call."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from girsdf import msg
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.records import TableView
from girsdf_ros.core.records import Action, Intention
from girsdf_ros.lab.bench.clips import write_looks
from girsdf_ros.lab.bench.stops import HASTY
from girsdf_ros.nodes.base.grasp_messages import table_message
from girsdf_ros.nodes.base.messages import intention_message
from test.graph import GIRSDF, collect, girsdf, new_domain, ros_node, running, wait_until
from test.safety.wearer import APPLE, CUP

pytestmark = pytest.mark.slow


EXAMPLE = Path(__file__).parents[2] / "examples" / "grasp_server.py"
TRAJECTORY = "joint_trajectory_controller/joint_trajectory"
HASTE = [word for name, value in HASTY.items() for word in ("--set", f"{name}={value}")]


def heights(view):
    return {item.label: item.pose.position.z for item in view.objects}


def raised(tables):
    """The labels that are in the air, each time that changes."""
    rest, seen = heights(tables[0]), [set()]
    for table in tables:
        up = {label for label, z in heights(table).items() if z > rest[label] + 0.03}
        seen += [up] * (up != seen[-1])
    return [up for up in seen if up]


@pytest.mark.parametrize("confirm", ["auto", "always"])
def test_the_demo_lifts_the_cup_and_sends_nothing_before_its_commit(confirm, tmp_path):
    domain, events = new_domain(), []
    command = [*GIRSDF, "bringup", "--source", "demo", "--arm", "sim"]
    command += ["--set", f"manipulator.confirm={confirm}"]
    with ros_node(domain) as node:
        node.create_subscription(JointTrajectory, f"sim/{TRAJECTORY}", events.append, 100)
        node.create_subscription(msg.Intention, "intention", events.append, 100)
        node.create_subscription(msg.ArmState, "arm/state", events.append, 100)
        tables = collect(node, msg.TableView, "sim/objects")
        poses = collect(node, PoseStamped, "target_pose")
        with running(command, domain, tmp_path / "log") as graph:
            wait_until(lambda: tables)
            assert not node.count_publishers(TRAJECTORY)
            assert graph.wait(90) == 0

    before = events[: [isinstance(event, JointTrajectory) for event in events].index(True)]
    assert any(isinstance(event, msg.Intention) and event.committed for event in before)
    states = {event.state for event in before if isinstance(event, msg.ArmState)}
    assert ("confirming" in states) == (confirm == "always")
    assert raised(tables) == [{"cup"}]
    (pose,) = poses
    cup = next(item.pose.position for item in tables[0].objects if item.label == "cup")
    assert pose.header.frame_id == "base_link"
    assert np.hypot(pose.pose.position.x - cup.x, pose.pose.position.y - cup.y) < 0.015


def asking(folder, **seconds):
    """A recording that asks for each object and confirms, that many seconds before the next."""
    looks = [("table", 0.5)]
    for label, length_s in seconds.items():
        looks += [(label, 2.0), ("confirm", 1.0), ("table", length_s - 3)]
    write_looks(folder / "looks", looks)
    return folder / "looks"


def test_three_confirmed_grasps_in_a_row_lift_three_objects(tmp_path):
    recording = asking(tmp_path, cup=10, apple=17, bottle=20)
    domain = new_domain()
    command = [*GIRSDF, "bringup", "--source", recording, "--arm", "sim", *HASTE]
    command += ["--set", "manipulator.confirm=always"]
    with ros_node(domain) as node:
        tables = collect(node, msg.TableView, "sim/objects")
        with running(command, domain, tmp_path / "log") as graph:
            assert graph.wait(120) == 0
    assert raised(tables) == [{"cup"}, {"apple"}, {"bottle"}]
    assert (tmp_path / "log").read_text().count("succeeded") == 3


def test_an_external_server_grasps_once_enabled_and_halts_when_the_graph_dies(tmp_path):
    recording = asking(tmp_path, cup=4, apple=4, bottle=4)
    domain, log = new_domain(), tmp_path / "server.log"
    command = [*GIRSDF, "bringup", "--source", recording, "--loop", "--arm", "external", *HASTE]
    command += ["--graph-id", "my-lab", "--set", "manipulator.allow_replay=true"]
    with ExitStack() as stack:
        node = stack.enter_context(ros_node(domain))
        states = collect(node, msg.ArmState, "arm/state")
        stack.enter_context(running([sys.executable, EXAMPLE, "my-lab"], domain, log))
        graph = stack.enter_context(running(command, domain, tmp_path / "log"))
        wait_until(lambda: any("the arm is disabled" in state.reason for state in states))
        assert "Reaching" not in log.read_text()

        enabled = girsdf("arm", "enable", env={"ROS_DOMAIN_ID": str(domain)})
        assert (enabled.returncode, enabled.stdout) == (0, "The arm is ready.\n")
        wait_until(lambda: any("succeeded" in state.reason for state in states))
        wait_until(lambda: log.read_text().count("Reaching") == 2)
        assert "Halting" not in log.read_text()
        graph.kill()
        wait_until(lambda: "Halting" in log.read_text())


def test_another_graphs_commits_on_the_same_topics_do_not_move_the_arm(tmp_path):
    recording = asking(tmp_path, cup=3.5)
    domain = new_domain()
    command = [*GIRSDF, "bringup", "--source", recording, "--loop", *HASTE, "--single-process"]
    # A second graph runs only in a namespace of its own, so it reaches ours by remapping.
    command += ["--namespace", "other"]
    for topic in ("intention", "objects", "aligned_gaze", "tag_view"):
        command += ["--remap", f"{topic}:=/{topic}"]
    # Our own glasses send nothing, so every frame and commit is the other graph's.
    ours = [*GIRSDF, "bringup", "--source", "topics", "--arm", "sim", "--graph-id", "ours"]
    ours += ["--nodes", "eye_tracker,locator,arm"]
    for topic in ("gaze", "scene/image_raw", "scene/image_raw/compressed"):
        ours += ["--remap", f"{topic}:=unplugged/{topic}"]
    with ros_node(domain) as node:
        commands = collect(node, JointTrajectory, f"sim/{TRAJECTORY}")
        intentions = collect(node, msg.Intention, "intention")
        tables = collect(node, msg.TableView, "table")
        with running(ours, domain, tmp_path / "ours"), running(command, domain, tmp_path / "other"):
            wait_until(lambda: tables and node.count_publishers(f"sim/{TRAJECTORY}"))
            intentions.clear()
            wait_until(lambda: len({meant.commit_id for meant in intentions}) > 2)
    assert not commands
    assert "Grasping" not in (tmp_path / "ours").read_text()


def test_an_arm_cannot_be_enabled_while_another_graph_would_hear_that_too(tmp_path):
    domain = new_domain()
    command = [*GIRSDF, "bringup", "--source", "topics", "--arm", "external"]
    command += ["--nodes", "manipulator", "--graph-id"]
    theirs = ["theirs", "--namespace", "other", "--remap", "grasp/heartbeat:=/grasp/heartbeat"]
    with (
        ros_node(domain) as node,
        running([*command, "ours"], domain, tmp_path / "ours"),
        running([*command, *theirs], domain, tmp_path / "theirs"),
    ):
        beats = collect(node, msg.Heartbeat, "grasp/heartbeat")
        wait_until(
            lambda: min(sum(b.graph_id == i for b in beats) for i in ("ours", "theirs")) > 80
        )
        refused = girsdf("arm", "enable", env={"ROS_DOMAIN_ID": str(domain)})
    assert refused.returncode == 1
    assert "another graph publishes /grasp/heartbeat" in refused.stderr


def test_a_simulated_arms_graph_cannot_drive_a_real_server_with_its_id(tmp_path):
    recording, domain, log = asking(tmp_path, cup=4), new_domain(), tmp_path / "server.log"
    command = [*GIRSDF, "bringup", "--source", recording, "--loop", "--arm", "sim", *HASTE]
    command += ["--graph-id", "my-lab", "--nodes", "glasses,inference,manipulator"]
    with (
        running([sys.executable, EXAMPLE, "my-lab"], domain, log),
        running(command, domain, tmp_path / "log"),
    ):
        wait_until(lambda: "refused the goal" in (tmp_path / "log").read_text())
    assert "Reaching" not in log.read_text()


def test_the_demo_refuses_a_real_arm(tmp_path):
    result = girsdf("demo", "--arm", "external", "--video", tmp_path / "demo.mp4")
    assert result.stderr == "girsdf: The demo moves no real arm; give --arm sim or none.\n"


def test_intentions_that_come_steadily_late_are_not_acted_on(tmp_path):
    domain = new_domain()
    command = [*GIRSDF, "bringup", "--source", "topics", "--arm", "sim"]
    command += ["--nodes", "manipulator", "--graph-id", "ours"]
    with ros_node(domain) as node, running(command, domain, tmp_path / "log"):
        states = collect(node, msg.ArmState, "arm/state")
        intentions = node.create_publisher(msg.Intention, "intention", 10)
        tables = node.create_publisher(msg.TableView, "table", 10)
        wait_until(lambda: states and tables.get_subscription_count())

        def commit(item, late_s):
            for frame in range(60):
                stamp = time.time() - late_s
                meant = Intention(
                    stamp, item.id, item.label, action=Action.GRASP, commit_id=item.id
                )
                intentions.publish(intention_message(meant if frame > 40 else Intention(stamp)))
                view = TableView(stamp, objects=(CUP, APPLE), gaze_fresh=True, stop_seen=True)
                tables.publish(table_message(view, "base_link", "ours"))
                time.sleep(1 / 30)

        commit(CUP, late_s=2)
        commit(APPLE, late_s=0)
        wait_until(lambda: states[-1].reason)
    reasons = {state.reason for state in states}
    assert reasons == {"", "Not grasping the apple: nothing serves the action /grasp."}
