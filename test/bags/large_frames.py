"""Receives full-size raw frames, best effort, from an eye_tracker in another process."""

import json
import re
import sys
from pathlib import Path

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from test.bags.rig import EYE_TRACKER
from test.graph import new_domain, ros_node, running, wait_until

FRAMES = 45


def largest_segment_read():
    """The size of the largest Fast DDS shared-memory segment that this process has read from. How
    much of it is read depends on how quickly the reader frees it."""
    maps = Path("/proc/self/smaps").read_text()
    found = re.findall(r"/dev/shm/fast\w+\nSize: +(\d+) kB.*?Rss: +(\d+) kB", maps, re.DOTALL)
    return max((int(size) for size, read in found if int(read)), default=0) * 1024


def main(log):
    domain, frames = new_domain(), []

    def take(image, about):
        frames.append((about["publication_sequence_number"], image.width, len(image.data)))

    with (
        running([*EYE_TRACKER, "-p", "source:=demo", "-p", "loop:=true"], domain, log),
        ros_node(domain) as node,
    ):
        node.create_subscription(Image, "scene/image_raw", take, qos_profile_sensor_data)
        wait_until(lambda: len(frames) >= FRAMES)
        through_segment = largest_segment_read()
    result = {
        "sizes": sorted({frame[1:] for frame in frames}),
        "received": len(frames),
        "sent": frames[-1][0] - frames[0][0] + 1,
        "through_segment": through_segment,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
