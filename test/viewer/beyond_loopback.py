"""Run inside a network namespace that has only loopback, so that 0.0.0.0 reaches nobody."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import Log
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.qos import DurabilityPolicy, QoSProfile

from girsdf_ros.core import topics
from test.graph import collect, ros_node, running, wait_until
from test.viewer.rig import VIEWER, Graph, url_in
from test.viewer.test_node import in_session, request


def call(node, kind, name, **fields):
    client = node.create_client(kind, f"/viewer/{name}")
    assert client.wait_for_service(60)
    return client.call(kind.Request(**fields), 60)


async def first_state(session, url):
    async with session.ws_connect(url) as link:
        await link.send_str("state")
        return await link.receive_json()


def main(folder):
    log = folder / "log"
    command = ["env", f"ROS_LOG_DIR={folder}/ros", *VIEWER, "-p", "address:=0.0.0.0"]
    with ros_node(1) as node, running(command, 1, log):
        graph = Graph(node)
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        logged = collect(node, Log, "/rosout", latched)
        reports = collect(node, DiagnosticArray, topics.DIAGNOSTICS)
        printed = urlsplit(url_in(log))
        token, base = printed.query.removeprefix("token="), f"http://127.0.0.1:{printed.port}/"
        assert len(token) >= 24
        wait_until(lambda: reports and node.count_publishers(topics.STOP))

        for query in ("", "?token=", "?token=é", f"?token={token[:-1]}"):
            for method, path in [("GET", ""), ("GET", "live"), ("POST", "stop")]:
                assert request(method, base + path + query)[0] == 403
        query = f"?token={token}"
        assert request("GET", base + query, Host="rebound.example")[0] == 403
        assert request("POST", f"{base}stop{query}", Origin="http://other.example")[0] == 403
        assert not graph.stops

        assert request("GET", base + query, Host=printed.netloc)[0] == 200
        assert request("GET", f"{base}view.js")[0] == 200
        assert in_session(lambda session: first_state(session, f"{base}live{query}"))["name"] == "/"
        assert request("POST", f"{base}stop{query}")[0] == 200
        wait_until(lambda: graph.stops)

        names = call(node, ListParameters, "list_parameters").result.names
        values = call(node, GetParameters, "get_parameters", names=names)
        assert "0.0.0.0" in str(values)
        kept = [file.read_text() for file in (folder / "ros").glob("*.log")]
        assert token not in str([values, logged, reports, kept])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
