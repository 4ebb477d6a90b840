"""A session runs its nodes' callbacks, over real DDS."""

import time
from contextlib import contextmanager

import pytest
from rcl_interfaces.srv import ListParameters
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Int32, String

from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.base.session import RosSession
from test.graph import collect, new_domain, ros_node, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number := new_domain()))
    return number


@contextmanager
def running_node():
    with RosSession() as session:
        node = session.add(BaseNode("served"))
        session.spin(0)
        yield node, session


def test_timers_services_and_events_are_served_while_input_never_lets_up(domain):
    with running_node() as (node, _), ros_node(domain) as other:
        rings, heard, mismatches = [], [], []
        events = PublisherEventCallbacks(incompatible_qos=mismatches.append)
        output = node.create_publisher(Int32, "count", 1, event_callbacks=events)

        def echo(message):
            heard.append(message.data)
            output.publish(Int32(data=message.data + 1))
            # The next input is waiting already. This lets the test's own client have the GIL.
            time.sleep(0.001)

        node.listen(Int32, "count", echo)
        wait_until(lambda: output.publish(Int32()) or len(heard) > 10)
        node.every(0.01, lambda: rings.append(len(heard)))
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        collect(other, Int32, "count", latched)
        client = other.create_client(ListParameters, "served/list_parameters")
        assert client.wait_for_service(60)
        reply = client.call(ListParameters.Request(), timeout_sec=30)
        wait_until(lambda: mismatches and len(set(rings)) > 2)
    assert "use_sim_time" in reply.result.names


def test_a_callback_can_replace_a_subscription_by_one_of_another_type(domain):
    with running_node() as (node, session), ros_node(domain) as other:
        heard = []
        first = node.create_subscription(Int32, "input", heard.append, 1)

        def replace():
            if node.destroy_subscription(first):
                node.create_subscription(String, "input", heard.append, 1)

        node.every(0.01, replace)
        output = other.create_publisher(String, "input", 1)
        wait_until(lambda: output.publish(String(data="cup")) or session.spin(0) or heard)
    assert heard[0].data == "cup"


def test_a_callbacks_exception_ends_the_session(domain):
    with running_node() as (node, session):
        node.every(0.01, lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            session.spin(60)


def test_a_nodes_client_gets_its_reply(domain):
    with RosSession() as session:
        node = session.add(BaseNode("asking"))
        client = node.create_client(ListParameters, "asking/list_parameters")
        session.spin(0)
        assert client.wait_for_service(60)
        assert client.call(ListParameters.Request(), timeout_sec=30).result.names
