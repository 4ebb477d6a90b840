"""Full-size frames between processes."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from test.bags.rig import EYE_TRACKER, Player, raw, stream
from test.graph import new_domain, ros_node, running, wait_until

pytestmark = pytest.mark.slow


FRAME_BYTES = 1088 * 1080 * 3
LOOPBACK_ONLY = [
    "unshare",
    "-rn",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin ip link set lo up && "$@"',
    "sh",
]


@pytest.mark.parametrize("discovery", ["LOCALHOST", "SUBNET"])
def test_full_size_raw_frames_reach_a_best_effort_subscriber_by_the_large_segment(
    tmp_path, discovery
):
    isolation = LOOPBACK_ONLY if discovery == "SUBNET" else []
    if subprocess.run(["env", *isolation, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare and ip, and permission to make a network namespace")
    command = ["env", f"ROS_AUTOMATIC_DISCOVERY_RANGE={discovery}", sys.executable]
    command += ["-m", "test.bags.large_frames", tmp_path / "log"]
    root = Path(__file__).parents[2]
    ended = subprocess.run(isolation + command, cwd=root, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    result = json.loads(ended.stdout.splitlines()[-1])
    assert result["sizes"] == [[1088, FRAME_BYTES]]
    assert result["through_segment"] >= FRAME_BYTES
    assert result["received"] > result["sent"] / 2


def test_lost_frames_are_counted_and_reported(tmp_path):
    domain, log = new_domain(), tmp_path / "log"
    entries = list(stream("/scene/image_raw", raw, 2, 30))
    command = [*EYE_TRACKER, "-p", "source:=topics"]
    with running(command, domain, log) as process, ros_node(domain) as node:
        player = Player(node, entries, reliable=False).wait_for_listeners()
        player.play(entries[:15])
        process.send_signal(signal.SIGSTOP)
        player.play(entries[15:45])
        process.send_signal(signal.SIGCONT)
        player.play(entries[45:])
        wait_until(lambda: "Lost" in log.read_text())
    lost, of = re.search(
        r"Lost (\d+) of (\d+) frames on /scene/image_raw", log.read_text()
    ).groups()
    assert 0 < int(lost) < int(of) <= 60
