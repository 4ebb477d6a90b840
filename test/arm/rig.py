"""The demo's table, goals on it, and a client that talks to real processes over DDS."""

import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from girsdf import msg
from girsdf.action import Grasp
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.limits import HEARTBEAT_PERIOD_S
from girsdf_ros.arm.records import GraspGoal, command_id
from girsdf_ros.core import topics
from girsdf_ros.nodes.base.grasp_messages import goal_message
from girsdf_ros.sim.arm.stage import located
from girsdf_ros.sim.table.demo_table import lay_table
from test.graph import collect, running, wait_until

HEAD = (1.0, 0.0, 0.36)
GRAPH = "ours"
table = cache(lay_table)


@cache
def things():
    return {thing.label: located(thing) for thing in table()}


def goal_for(label, *extra, **changes):
    others = (item for item in things().values() if item.label != label)
    return GraspGoal(replace(things()[label], **changes), (*others, *extra), HEAD)


def node_command(name, **parameters):
    command = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process", name, "--ros-args"]
    return command + [part for k, v in parameters.items() for part in ("-p", f"{k}:={v}")]


@contextmanager
def server(domain, folder, **parameters):
    """With the longest timeouts, which a loaded machine still meets."""
    parameters = {"graph_id": GRAPH, "heartbeat_s": 1.0, "joint_states_s": 1.0} | parameters
    with running(
        node_command("arm_server", **parameters), domain, folder / "server.log"
    ) as process:
        yield process


class Client:
    """Stands where the manipulator node does."""

    def __init__(self, node, prefix="sim/"):
        self.node = node
        self.graph = command_id(GRAPH, simulated=bool(prefix))
        self.beat = msg.Heartbeat(graph_id=self.graph, go=True)
        self._beats = node.create_publisher(msg.Heartbeat, topics.HEARTBEAT, 10)
        node.create_timer(HEARTBEAT_PERIOD_S, lambda: self._beats.publish(self.beat))
        self._action = ActionClient(node, Grasp, topics.GRASP)
        self._arm_topic = f"{prefix}joint_trajectory_controller/joint_trajectory"
        self.arm = collect(node, JointTrajectory, self._arm_topic)
        self.gripper = collect(
            node, JointTrajectory, f"{prefix}gripper_controller/joint_trajectory"
        )
        self.states = collect(node, JointState, f"{prefix}joint_states", qos_profile_sensor_data)
        self.feedback = []

    def wait_for_graph(self):
        wait_until(
            lambda: (
                self._action.server_is_ready()
                and self._beats.get_subscription_count()
                and self.node.count_publishers(self._arm_topic)
                and self.states
            )
        )
        # The server may find the joint states a little later than we do.
        enough = len(self.states) + 30
        wait_until(lambda: len(self.states) > enough)

    def send(self, goal, frame="base_link", graph=None):
        message = goal_message(goal, Header(frame_id=frame), graph or self.graph)
        self.feedback.clear()
        sent = self._action.send_goal_async(message, lambda m: self.feedback.append(m.feedback))
        wait_until(sent.done)
        return sent.result()

    def result(self, handle):
        asked = handle.get_result_async()
        wait_until(asked.done)
        return asked.result()

    def grasp(self, goal, **options):
        return self.result(self.send(goal, **options)).result
