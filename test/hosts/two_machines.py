"""`python -m test.hosts.two_machines FOLDER`, in a network namespace: glasses on a laptop whose
clock is wrong, and inference here. Leaves what was heard in each phase in FOLDER/heard.json."""

import json
import os
import sys
import time
from pathlib import Path

from girsdf import msg

from girsdf_ros.nodes.base import messages
from test.graph import GIRSDF, collect, ros_node, running, wait_until
from test.hosts.network import Cable, Laptop
from test.scenes import CUP, write_table_recording

DOMAIN = 1


def main(folder):
    laptop, cable = Laptop(folder, ahead_s=3600), Cable()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    source = write_table_recording(folder / "look", [(CUP, 2.5)])
    options = ["bringup", "--source", source, "--loop", "--single-process"]
    options += ["--set", "fusion.commit_s=0.4", "--set", "gaze_yolo.preload=false", "--nodes"]
    phases, heard = {}, []

    def hear(intention):
        stamp = messages.time_of(intention.header)
        age_s = time.time() + laptop.ahead_s - stamp
        heard.append([stamp, age_s, intention.label, intention.committed])

    def phase(name, until):
        first = len(heard)
        wait_until(lambda: until(heard[first:]))
        phases[name] = heard[first:]

    def a_fresh_commit(rows):
        return any(committed and abs(age_s) < 1 for _, age_s, _, committed in rows)

    def late_frames(count):
        return lambda rows: sum(age_s > 1.5 for _, age_s, _, _ in rows) >= count

    with (
        ros_node(DOMAIN) as node,
        running([*GIRSDF, *options, "inference"], DOMAIN, folder / "station.log"),
    ):
        node.create_subscription(msg.Intention, "intention", hear, 100)
        with running([*laptop.girsdf, *options, "glasses"], DOMAIN, folder / "laptop.log"):
            phase("ahead", a_fresh_commit)
            laptop.set_clock(-3600)
            phase("set back", a_fresh_commit)

            cable.cut = True
            phase("cut", lambda rows: len(rows) > 60)
            cable.cut = False
            phase("mended", a_fresh_commit)

            cable.jammed = True
            phase("jammed", lambda rows: len(rows) > 90)
            cable.jammed = False
            phase("backlog", a_fresh_commit)

            # By the station's own clock, these frames will seem to have been taken just now.
            laptop.set_clock(2)
            phase("set forward", a_fresh_commit)
            cable.delay_s = 2
            phase("late", late_frames(75))
            cable.delay_s = 0
            phase("prompt again", a_fresh_commit)

        scenes = collect(node, msg.Scene, "video/paired_scene")
        video = ["bringup", "--source", "demo", "--loop", "--namespace", "video"]
        video += ["--set", "eye_tracker.wait_for_graph=false", "--nodes", "eye_tracker"]
        with running([*laptop.girsdf, *video], DOMAIN, folder / "video.log"):
            wait_until(lambda: scenes)
    phases["image"] = scenes[0].image.encoding, messages.scene_from(scenes[0]).image.shape
    (folder / "heard.json").write_text(json.dumps(phases))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
