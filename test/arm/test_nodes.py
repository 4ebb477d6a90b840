"""The server and the simulated arm as processes, over real DDS."""

import signal
from dataclasses import replace

import numpy as np
import pytest
import rclpy
from action_msgs.msg import GoalStatus
from girsdf import msg
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.records import Outcome
from girsdf_ros.arm.server.description import read_arm
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.sim.arm.film import ArmFilm
from girsdf_ros.sim.arm.stage import HOME
from test.arm.rig import Client, goal_for, node_command, server, things
from test.graph import collect, new_domain, ros_node, running, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def sim(tmp_path):
    domain = new_domain()
    command = node_command("sim_arm", poses=tmp_path / "poses")
    with (
        running(command, domain, tmp_path / "sim.log"),
        # Simulated time that never ticks is as far from the controller's as a clock can be.
        server(domain, tmp_path, use_sim_time=True) as process,
        ros_node(domain) as node,
    ):
        client = Client(node)
        client.server = process
        client.wait_for_graph()
        yield client
    for log in tmp_path.glob("*.log"):
        assert "Traceback" not in log.read_text()
        assert "Ignored a trajectory" not in log.read_text()


def is_stop(trajectory):
    return len(trajectory.points) == 1 and not any(trajectory.points[0].velocities)


def under_way(client, label):
    client.arm.clear()
    handle = client.send(goal_for(label))
    wait_until(lambda: len(client.arm) > 2)
    return handle


def test_three_grasps_in_a_row_each_lift_their_object_whatever_the_servers_clock_says(
    sim, tmp_path
):
    views = collect(sim.node, msg.TableView, "sim/objects")
    began = sim.node.get_clock().now().nanoseconds * 1e-9
    assert not sim.arm
    assert not sim.gripper
    for label in ("cup", "apple", "bottle"):
        answer = sim.result(sim.send(goal_for(label)))
        assert answer.result.outcome == Outcome.SUCCEEDED, answer.result.reason
        assert answer.status == GoalStatus.STATUS_SUCCEEDED
        views.clear()
        wait_until(lambda: views)
        rose = {o.label: o.pose.position.z - things()[o.label].centre[2] for o in views[-1].objects}
        assert [name for name, height in rose.items() if height > 0.01] == [label]
        assert rose[label] > 0.1

    phases = list(dict.fromkeys(feedback.phase for feedback in sim.feedback))
    assert phases[-7:] == ["put back", "release", "approach", "descend", "close", "lift", "present"]
    progress = [feedback.progress for feedback in sim.feedback]
    assert progress == sorted(progress)
    assert 0.8 < progress[-1] <= 1
    for trajectory in sim.arm + sim.gripper:
        assert (trajectory.header.stamp.sec, trajectory.header.stamp.nanosec) == (0, 0)
        assert trajectory.points[-1].time_from_start.sec == 0
        assert not any(trajectory.points[-1].velocities)

    film = ArmFilm(tmp_path / "poses")
    before, after = film.picture(began, 240), film.picture(began + 1e6, 240)
    assert before.shape == (240, 240, 3)
    assert np.abs(before.astype(int) - film.picture(0, 240)).mean() < 0.3
    assert np.abs(before.astype(int) - after).mean() > 1


def test_each_way_for_a_goal_to_end_is_told_apart_and_comes_with_a_reason(sim):
    assert not sim.send(goal_for("cup"), graph="theirs").accepted
    for result, reason in (
        (sim.grasp(goal_for("cup"), frame="camera"), "'camera'"),
        (sim.grasp(goal_for("cup", yaw=np.nan)), "orientation"),
        (sim.grasp(replace(goal_for("cup"), head=(0.7, 0.1, 0.3))), "head"),
    ):
        assert result.outcome == Outcome.REJECTED
        assert reason in result.reason
    assert not sim.arm
    assert not sim.gripper

    handle = under_way(sim, "bottle")
    assert sim.grasp(goal_for("cup")).reason == "Another grasp is under way."
    handle.cancel_goal_async()
    answer = sim.result(handle)
    assert (answer.status, answer.result.outcome) == (GoalStatus.STATUS_CANCELED, Outcome.CANCELLED)
    wait_until(lambda: is_stop(sim.arm[-1]))

    for beat, reason in (
        (msg.Heartbeat(graph_id=sim.graph, go=False, reason="glasses off"), "glasses off"),
        (msg.Heartbeat(graph_id="theirs", go=True), "No heartbeat"),
    ):
        sim.beat = msg.Heartbeat(graph_id=sim.graph, go=True)
        sim.wait_for_graph()
        handle = under_way(sim, "apple")
        sim.beat = beat
        result = sim.result(handle).result
        assert result.outcome == Outcome.ABORTED
        assert reason in result.reason
        wait_until(lambda: is_stop(sim.arm[-1]))
        assert sim.grasp(goal_for("cup")).outcome == Outcome.REJECTED


def test_a_server_that_is_told_to_end_stops_the_arm_first(sim):
    under_way(sim, "bottle")
    sim.server.send_signal(signal.SIGTERM)
    assert sim.server.wait(20) == 0
    wait_until(lambda: is_stop(sim.arm[-1]))


@pytest.fixture
def real_arm(tmp_path):
    """The simulated arm's description, on the topics that a real arm has by default."""
    text = (share_folder() / "config/arms/sim.yaml").read_text().replace("sim/", "")
    path = tmp_path / "arm.yaml"
    path.write_text(text.replace("../..", str(share_folder())))
    return path


def test_a_gripper_that_never_moves_ends_the_grasp_and_a_second_server_is_noticed(
    real_arm, tmp_path
):
    domain, arm = new_domain(), read_arm(real_arm)
    with server(domain, tmp_path, description=real_arm), ros_node(domain) as node:
        client = Client(node, prefix="")
        states = node.create_publisher(JointState, "joint_states", 10)

        def follow():
            """An arm that is always at the first point of its last trajectory."""
            angles = client.arm[-1].points[0].positions if client.arm else HOME
            names = [arm.gripper.joint, *arm.joint_names]
            states.publish(JointState(name=names, position=[arm.gripper.open, *angles]))

        node.create_timer(0.025, follow)
        client.wait_for_graph()
        result = client.grasp(goal_for("apple"))
        assert result.outcome == Outcome.ABORTED, result.reason
        assert result.reason == "The fingers were blocked in approach, and let go."

        twin = rclpy.create_node("arm_server", context=node.context)
        twin.create_publisher(JointTrajectory, arm.topics["trajectory"], 1)
        client.wait_for_graph()
        result = client.grasp(goal_for("apple"))
        assert result.outcome == Outcome.REJECTED
        assert "Another arm_server" in result.reason
        twin.destroy_node()


def test_a_real_arm_needs_a_graph_id_and_the_simulated_one_cannot_be_remapped(real_arm, tmp_path):
    remapped = ["-r", "sim/joint_trajectory_controller/joint_trajectory:=real"]
    for command, complaint in (
        (node_command("arm_server", description=real_arm), "needs arm_server.graph_id"),
        (node_command("arm_server") + remapped, "do not remap it to /real"),
    ):
        with running(command, new_domain(), tmp_path / "log") as process:
            assert process.wait(90) == 1
        assert complaint in (tmp_path / "log").read_text()
