"""What an operator does to a running graph, through the commands and the view."""

import signal
import time

import psutil
import pytest
from girsdf import msg
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from test.graph import GIRSDF, collect, girsdf, new_domain, ros_node, running, wait_until
from test.safety.test_whole_graph import HASTE, TRAJECTORY, asking
from test.viewer.rig import url_in
from test.viewer.test_node import request

pytestmark = pytest.mark.slow


def bringup(recording):
    return [*GIRSDF, "bringup", "--source", recording, "--loop", "--arm", "sim", *HASTE]


def test_a_stop_that_is_pressed_while_the_manipulator_is_frozen_lets_no_grasp_begin(tmp_path):
    domain, log = new_domain(), tmp_path / "log"
    command = [*bringup(asking(tmp_path, cup=3.1)), "--view", "--set", "viewer.port=0"]
    command += ["--set", "manipulator.confirm=always"]
    with ros_node(domain) as node, running(command, domain, log) as graph:
        states = collect(node, msg.ArmState, "arm/state")
        commands = collect(node, JointTrajectory, f"sim/{TRAJECTORY}")
        url = url_in(log)
        wait_until(lambda: states)
        children = psutil.Process(graph.pid).children(recursive=True)
        (manipulator,) = [child for child in children if "manipulator" in child.cmdline()]
        wait_until(lambda: states[-1].state == "confirming")
        manipulator.send_signal(signal.SIGSTOP)
        request("POST", f"{url}stop")
        time.sleep(0.5)
        states.clear()
        manipulator.send_signal(signal.SIGCONT)
        wait_until(lambda: len(states) > 50)
    assert "grasping" not in {state.state for state in states}
    # States come ten times a second.
    assert {state.state for state in states[5:]} == {"stopped"}
    assert not commands


def test_release_opens_the_fingers_and_stop_is_confirmed(tmp_path):
    domain = new_domain()
    with ros_node(domain) as node:
        states = collect(node, msg.ArmState, "arm/state")
        joints = collect(node, JointState, "sim/joint_states")
        with running(bringup(asking(tmp_path, cup=20)), domain, tmp_path / "log"):
            wait_until(lambda: any("succeeded" in state.reason for state in states))
            assert joints[-1].position[-1] < 0.06
            released = girsdf("arm", "release", env={"ROS_DOMAIN_ID": str(domain)})
            assert (released.returncode, released.stdout) == (0, "The fingers are opening.\n")
            wait_until(lambda: joints[-1].position[-1] > 0.088)
            stopped = girsdf("arm", "stop", env={"ROS_DOMAIN_ID": str(domain)})
            assert (stopped.returncode, stopped.stdout) == (0, "The arm is stopped.\n")
