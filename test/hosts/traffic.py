"""`unshare -nm python -m test.hosts.traffic [OPTION...]`: what the demo sends between the glasses'
machine and one that runs the rest. The options go to both machines' `girsdf bringup`."""

import os
import sys
import tempfile
import time
from pathlib import Path

from girsdf import msg

from test.graph import GIRSDF, collect, ros_node, running, wait_until
from test.hosts.network import Cable, Laptop

DOMAIN, SECONDS = 1, 19


def main(folder):
    laptop, cable = Laptop(folder, ahead_s=0), Cable()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    options = ["bringup", "--source", "demo", "--loop", "--graph-id", "x", *sys.argv[1:], "--nodes"]
    with (
        ros_node(DOMAIN) as node,
        running([*GIRSDF, *options, "inference,arm"], DOMAIN, folder / "station.log"),
        running([*laptop.girsdf, *options, "glasses"], DOMAIN, folder / "laptop.log"),
    ):
        frames = collect(node, msg.ScoredObjects, "objects")
        wait_until(lambda: frames)
        before, first = cable.carried.copy(), len(frames)
        time.sleep(SECONDS)
        rates = {end: 8e-6 * (cable.carried[end] - before[end]) / SECONDS for end in before}
        rate_hz = (len(frames) - first) / SECONDS
    print(f"Mbit/s from the glasses {rates['far']:.1f}, to them {rates['near']:.1f}")
    print(f"{rate_hz:.1f} frames a second were scored")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
