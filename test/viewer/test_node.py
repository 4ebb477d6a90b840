import asyncio
import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import cv2
import numpy as np
import pytest
import yaml
from sensor_msgs.msg import Image

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.core.records import SceneObject
from girsdf_ros.nodes.base import messages
from girsdf_ros.view import overlay
from girsdf_ros.view.access import Access
from test.graph import running, wait_until
from test.viewer.rig import COLOUR, CUP, GAZE, VIEWER, url_in, viewed_graph

pytestmark = pytest.mark.slow


async def answers(session, url):
    """Yields each answer's picture, or None, and its state."""
    async with session.ws_connect(f"{url}live") as link, asyncio.timeout(60):
        while True:
            await link.send_str("picture")
            data, picture = (await link.receive()).data, None
            if isinstance(data, bytes):
                picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
                data = (await link.receive()).data
            yield picture, json.loads(data, parse_constant=pytest.fail)


def in_session(work):
    async def run():
        async with aiohttp.ClientSession() as session:
            return await work(session)

    return asyncio.run(run())


def watch_until(url, condition):
    async def watch(session):
        async for picture, state in answers(session, url):
            if picture is not None and condition(picture, state):
                return picture, state
        return None

    return in_session(watch)


def request(method, url, **headers):
    async def send(session):
        async with session.request(method, url, headers=headers) as response:
            return response.status, await response.text()

    return in_session(send)


def at(picture, x, y):
    return picture[round(y * len(picture) / 480), round(x * len(picture) / 480)].astype(int)


def is_drawn(picture, background):
    grasp_colour = overlay.ACTION_COLOURS[overlay.Action.GRASP]
    return (
        np.allclose(at(picture, 300, 300), background, atol=6)
        and np.allclose(at(picture, 450, CUP.box[3]), grasp_colour, atol=60)
        and at(picture, *GAZE)[2] > 180
    )


def test_images_are_subscribed_to_only_while_somebody_watches(graph):
    time.sleep(0.6)
    assert graph.watched == [0, 0, 0, 0]
    watch_until(graph.url, lambda *_: graph.watched == [1, 1, 1, 1])
    wait_until(lambda: graph.watched == [0, 0, 0, 0])


def test_the_picture_has_the_scene_its_gaze_map_and_its_boxes(graph):
    _, state = watch_until(graph.url, lambda picture, _: is_drawn(picture, COLOUR))
    assert state["objects"]["listed"] == [{"id": 7, "label": "cup", "view": 0.9, "grasp": 0.6}]


def test_a_recording_without_video_is_drawn_on_grey(graph):
    graph.image = None
    picture, _ = watch_until(graph.url, lambda picture, _: is_drawn(picture, overlay.BACKDROP))
    assert picture.shape == (600, 800, 3)


def test_of_a_hundred_objects_the_likeliest_are_listed_and_nan_is_not_sent(graph):
    others = [SceneObject(100 + n, "bowl", (n, 0, n + 9, 9), 0.01, np.nan) for n in range(99)]
    graph.objects = (*others, CUP)
    _, state = watch_until(graph.url, lambda _, s: s["objects"] and s["objects"]["count"] == 100)
    assert len(state["objects"]["listed"]) == 12
    assert state["objects"]["listed"][0]["label"] == "cup"


def test_the_overlay_topic_carries_the_same_drawing_while_it_has_a_subscriber(graph):
    images = []
    subscription = graph.node.create_subscription(Image, topics.OVERLAY, images.append, 1)
    wait_until(lambda: images and is_drawn(messages.image_from(images[-1]), COLOUR))
    assert images[-1].encoding == "bgr8"
    assert 0 < time.time() - messages.time_of(images[-1].header) < 30
    graph.node.executor.create_task(graph.node.destroy_subscription, subscription)
    wait_until(lambda: graph.watched == [0, 0, 0, 0])


def test_a_viewer_that_reads_nothing_holds_up_neither_another_nor_the_stop(graph):
    graph.image = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
    address = urlsplit(graph.url)
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect((address.hostname, address.port))
        stuck.sendall(
            f"GET /live HTTP/1.1\r\nHost: {address.netloc}\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        assert b"101" in stuck.recv(20)
        stuck.sendall(b"\x81\x87\0\0\0\0picture" * 500)
        seen = []
        watch_until(graph.url, lambda picture, _: seen.append(picture) or len(seen) == 30)
        assert request("POST", f"{graph.url}stop")[0] == 200
        wait_for_the_stops_to_end(graph)


def test_a_stop_is_answered_only_with_what_the_arm_says_afterwards(graph):
    graph.arm = "stopped"
    watch_until(graph.url, lambda _, state: state["arm"]["state"] == "stopped")
    graph.arm, graph.obeys = None, False
    watch_until(graph.url, lambda _, state: state["arm"]["age_s"] > 0.5)
    assert json.loads(request("POST", f"{graph.url}stop")[1]) == {"arm": None}
    wait_until(lambda: len(graph.stops) > 5)
    graph.arm = "stopped"
    wait_for_the_stops_to_end(graph)


def wait_for_the_stops_to_end(graph):
    wait_until(lambda: graph.stops and time.monotonic() - graph.stops[-1] > 0.5)


def test_a_stop_is_repeated_until_the_arm_confirms_it(graph):
    graph.obeys = False
    assert json.loads(request("POST", f"{graph.url}stop")[1])["arm"]["state"] == "ready"
    unheeded = len(graph.stops)
    wait_until(lambda: len(graph.stops) > unheeded + 5)
    graph.obeys = True
    wait_for_the_stops_to_end(graph)
    assert graph.arm == "stopped"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8765"},
        {"Host": "[unclosed"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_gets_nothing(graph, headers):
    for method, path in [("GET", ""), ("GET", "view.js"), ("GET", "live"), ("POST", "stop")]:
        assert request(method, graph.url + path, **headers)[0] == 403
    assert not graph.stops


def test_a_tunnel_may_change_the_port_and_nothing_else_is_served(graph):
    assert request("GET", graph.url, Host="localhost:9000")[0] == 200
    for path in ("stop", "enable", "reset", "..%2f..%2fsetup.py", "absent.js"):
        assert request("GET", graph.url + path)[0] in (404, 405)
    assert not graph.stops


def test_a_port_in_use_is_named_and_a_free_one_serves_a_second_graph(graph, tmp_path):
    port, log = urlsplit(graph.url).port, tmp_path / "log"
    second = [*VIEWER, "-r", "__ns:=/second"]
    with running([*second, "-p", f"port:={port}"], graph.domain, log) as process:
        assert process.wait(60) == 1
    assert f"girsdf: The live view's port, {port}, is in use" in log.read_text()
    assert "viewer.port=0" in log.read_text()
    with running(second, graph.domain, log):
        assert request("POST", f"{url_in(log)}stop") == (200, '{"arm": null}')
    assert not graph.stops


@pytest.mark.parametrize("address", ["", "a..b"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(UserError, match=r"viewer\.address"):
        Access(address, 0)


def test_a_restarted_viewer_stops_the_arm(tmp_path):
    with viewed_graph(tmp_path / "log", f"{RESTARTED}=1") as graph:
        wait_for_the_stops_to_end(graph)
        assert graph.arm == "stopped"


def test_beyond_loopback_it_needs_a_token_that_ros_never_sees(tmp_path):
    alone = ["unshare", "-rn", "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && "$@"', "sh"]
    if subprocess.run(["env", *alone, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare and ip, and permission to make a network namespace")
    command = [*alone, sys.executable, "-m", "test.viewer.beyond_loopback", tmp_path]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_rviz_is_set_to_our_topics():
    config = yaml.safe_load((share_folder() / "config" / "girsdf.rviz").read_text())
    displays = config["Visualization Manager"]["Displays"]
    shown = {d["Class"].partition("/")[2]: d["Topic"]["Value"] for d in displays if "Topic" in d}
    assert shown == {
        "Image": topics.OVERLAY,
        "MarkerArray": topics.MARKERS,
        "Pose": topics.TARGET_POSE,
    }
