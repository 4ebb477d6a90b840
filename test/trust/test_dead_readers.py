"""What was sent to a reader that died or stalled must not silence the sender for everyone else."""

import itertools
import random
import signal
import sys

import numpy as np
import pytest
from girsdf import msg
from rclpy.qos import qos_profile_sensor_data

from girsdf_ros.core.records import AlignedGaze, Gaze, HeadMotion
from girsdf_ros.nodes.base import messages
from test.graph import collect, new_domain, ros_node, running, wait_until
from test.scenes import CUP, info

pytestmark = pytest.mark.slow


GAZE_MAP = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process", "gaze_map"]
WITH_LARGE_SEGMENT = [*GAZE_MAP, "viewer", "--ros-args", "-p", "size:=1200", "-p", "port:=0"]
"""A process that holds the viewer has the segment for images, which maps of this size soon fill."""
READER = """
import rclpy
from girsdf import msg
from rclpy.qos import qos_profile_sensor_data as qos
rclpy.init()
node = rclpy.create_node("reader")
node.create_subscription(msg.GazeMap, "gaze_map", lambda _: print("heard", flush=True), qos)
rclpy.spin(node)
"""


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stalled"])
@pytest.mark.parametrize("command", [GAZE_MAP, WITH_LARGE_SEGMENT], ids=["small", "large"])
def test_messages_of_every_size_outlast_another_reader(tmp_path, command, fate):
    domain, stamps, lengths = new_domain(), itertools.count(1), random.Random(0)
    with ros_node(domain) as node, running(command, domain, tmp_path / "log"):
        maps = collect(node, msg.GazeMap, "gaze_map", qos_profile_sensor_data)
        windows = node.create_publisher(msg.AlignedGaze, "aligned_gaze", 1)

        def is_drawn(samples):
            """Sends a window of gaze, and tells whether one of its length has come back."""
            now = float(next(stamps))
            gaze = Gaze(np.linspace(now - 1, now, samples), np.full((samples, 2), CUP, float))
            still = HeadMotion(np.array([now]), np.eye(3)[None])
            window = AlignedGaze(info(now), gaze, 200.0, 1.0, still)
            windows.publish(messages.aligned_gaze_message(window))
            return maps and len(messages.aligned_gaze_from(maps[-1].aligned).gaze) == samples

        for turn in range(3):
            log = tmp_path / f"reader{turn}"
            with running([sys.executable, "-c", READER], domain, log) as reader:
                wait_until(lambda: is_drawn(1) and "heard" in log.read_text())  # noqa: B023
                reader.send_signal(fate)
                try:
                    for samples in lengths.sample(range(2, 1000), 20):
                        wait_until(lambda: is_drawn(samples), 20)  # noqa: B023
                finally:
                    reader.kill()
