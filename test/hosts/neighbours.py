"""`python -m test.hosts.neighbours FOLDER SCENE`, in a network namespace: a graph here, and what a
laptop on the same subnet can do to it. Leaves the scene's result in FOLDER/result.json."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from girsdf import msg

from test.graph import GIRSDF, collect, processes_of, ros_node, running, wait_until
from test.hosts.network import LAPTOP_ADDRESS, STATION_ADDRESS, Cable, Laptop
from test.safety.test_whole_graph import HASTE, asking
from test.scenes import BOTTLE, CUP, write_table_recording

DOMAIN = 1
RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
PRIVATE = {
    "/gaze": "girsdf/msg/Gaze",
    "/scene/image_raw": "sensor_msgs/msg/Image",
    "/scene/image_raw/compressed": "sensor_msgs/msg/CompressedImage",
    "/paired_scene": "girsdf/msg/Scene",
    "/tag_view": "girsdf/msg/TagView",
    "/aligned_gaze": "girsdf/msg/AlignedGaze",
    "/gaze_map": "girsdf/msg/GazeMap",
    "/objects": "girsdf/msg/ScoredObjects",
    "/other_objects": "girsdf/msg/ScoredObjects",
    "/overlay": "sensor_msgs/msg/Image",
}
PUBLIC = {
    "/intention": "girsdf/msg/Intention",
    "/arm/state": "girsdf/msg/ArmState",
    "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
}
ARM = {
    "/table": "girsdf/msg/TableView",
    "/grasp/heartbeat": "girsdf/msg/Heartbeat",
    "/sim/joint_states": "sensor_msgs/msg/JointState",
}
DEMO = ["bringup", "--source", "demo", "--loop", "--model", "gaze-yolo-demo"]
VIEW = ["--view", "--set", "viewer.port=0"]
PROCESS = [sys.executable, "-m", "girsdf_ros.nodes.bringup.process"]
EYE_TRACKER = [*PROCESS, "eye_tracker", "--ros-args"]
EYE_TRACKER += ["-p", "source:=demo", "-p", "loop:=true"]
OWN_PROFILE = """<profiles><transport_descriptors><transport_descriptor>
<transport_id>udp</transport_id><type>UDPv4</type>{}</transport_descriptor></transport_descriptors>
<participant profile_name="mine" is_default_profile="true"><rtps>
<userTransports><transport_id>udp</transport_id></userTransports>
<useBuiltinTransports>false</useBuiltinTransports></rtps></participant></profiles>"""


class Lab:
    def __init__(self, folder):
        self.folder, self.laptop, self.cable = folder, Laptop(folder, ahead_s=0), Cable()
        os.environ.pop(RANGE, None)

    def run(self, name, command):
        return running(command, DOMAIN, self.folder / f"{name}.log")

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def own_profile(self, transport=""):
        (file := self.folder / "own.xml").write_text(OWN_PROFILE.format(transport))
        return f"FASTRTPS_DEFAULT_PROFILES_FILE={file}"

    def listen(self, command, here, there, then=lambda: None):
        """What each machine hears, once it has heard the topics `here` and `there`. The laptop
        both multicasts and asks this machine by its address."""
        topics = PRIVATE | PUBLIC | ARM
        listener = [sys.executable, "-m", "test.hosts.listener", *map("=".join, topics.items())]
        caller = [*self.laptop.enter, "env", f"ROS_STATIC_PEERS={STATION_ADDRESS}", *listener]

        def heard(name):
            return set(self.log(name).split()) & set(topics)

        with self.run("there", caller), self.run("here", listener), self.run("graph", command):
            wait_until(lambda: heard("here") >= set(here) and heard("there") >= set(there))
            # Long enough for one more round of announcements.
            time.sleep(1.5)
            return {"then": then()} | {name: sorted(heard(name)) for name in ("here", "there")}

    def wearer(self, name, point):
        source = write_table_recording(self.folder / name, [(point, 3)])
        return ["bringup", "--source", source, "--loop", "--single-process"]


def no_variables(lab):
    def use_the_arm_from_the_laptop():
        with lab.run("stop", [*lab.laptop.girsdf, "arm", "stop"]) as stop:
            return stop.wait(60)

    command = [*GIRSDF, *DEMO, *VIEW, "--arm", "sim"]
    return lab.listen(command, PRIVATE | PUBLIC | ARM, PUBLIC | ARM, use_the_arm_from_the_laptop)


def subnet(lab):
    os.environ[RANGE] = "SUBNET"
    return no_variables(lab)


def own_settings(lab):
    variables = [f"{RANGE}=SUBNET", f"ROS_STATIC_PEERS={LAPTOP_ADDRESS}", lab.own_profile()]
    command = ["env", *variables, *GIRSDF, *DEMO, *VIEW, "--single-process"]
    return lab.listen(command, PRIVATE | PUBLIC, PUBLIC)


def lone_node(lab):
    return lab.listen(EYE_TRACKER, ["/gaze", "/scene/image_raw", "/diagnostics"], ["/diagnostics"])


def confined_node(lab):
    """ROS's own settings would still answer the laptop, which asks by address."""
    command = ["env", f"{RANGE}=LOCALHOST", *EYE_TRACKER]
    return lab.listen(command, ["/gaze", "/scene/image_raw"], [])


def shared_node(lab):
    command = ["env", "GIRSDF_SHARED_TOPICS=gaze", *EYE_TRACKER]
    return lab.listen(command, ["/gaze", "/scene/image_raw"], ["/gaze"])


def shared(lab):
    command = [*GIRSDF, *DEMO, "--single-process", "--share-video"]
    wanted = ["/gaze", "/scene/image_raw/compressed", "/paired_scene", "/objects"]
    return lab.listen(command, wanted, wanted)


def split(lab):
    command = [*GIRSDF, *DEMO, "--single-process", "--nodes", "glasses"]
    command += ["--set", "eye_tracker.wait_for_graph=false"]
    return lab.listen(command, ["/gaze", "/scene/image_raw"], ["/paired_scene", "/aligned_gaze"])


def no_loopback(lab):
    only = f"<interfaceWhiteList><address>{STATION_ADDRESS}</address></interfaceWhiteList>"
    with lab.run("graph", ["env", lab.own_profile(only), *EYE_TRACKER]) as graph:
        return graph.wait(60), lab.log("graph")


def arm_elsewhere(lab):
    """The laptop serves the action, and gets no picture for it."""
    options = ["bringup", "--source", asking(lab.folder, cup=20), "--loop", *HASTE]
    options += ["--arm", "sim", "--graph-id", "x", "--nodes"]
    with lab.run("arm", [*lab.laptop.girsdf, *options, "arm_server,sim_arm"]):

        def grasp():
            wait_until(lambda: "succeeded" in lab.log("graph"))

        return lab.listen([*GIRSDF, *options, "glasses,inference,manipulator"], [], PUBLIC, grasp)


def remote_driver(lab):
    source = write_table_recording(lab.folder / "look", [(CUP, 3)])
    driver = ["bringup", "--source", source, "--loop", "--nodes", "eye_tracker", "--share-video"]
    driver += ["--namespace", "driver", "--set", "eye_tracker.wait_for_graph=false"]
    driver += ["--remap", "gaze:=/gaze", "--remap", "scene/objects:=/scene/objects"]
    command = [*GIRSDF, "bringup", "--source", "topics", "--single-process"]
    with (
        ros_node(DOMAIN) as node,
        lab.run("driver", [*lab.laptop.girsdf, *driver]),
        lab.run("graph", [*command, "--set", "gaze_yolo.preload=false"]),
    ):
        intentions = collect(node, msg.Intention, "intention")
        wait_until(lambda: any(each.label for each in intentions))
    return sorted({each.label for each in intentions} - {""})


def second_graph(lab):
    """The laptop's graph is refused; then it takes over from a killed one; then a graph that
    started here while the cable was out meets it."""
    here, there = [*GIRSDF, *lab.wearer("cup", CUP)], lab.wearer("bottle", BOTTLE)
    there, result = [*lab.laptop.girsdf, *there], {}
    with ros_node(DOMAIN) as node:
        intentions = collect(node, msg.Intention, "intention")

        def wait_for(label):
            intentions.clear()
            wait_until(lambda: any(each.label == label for each in intentions))

        with lab.run("first", here) as first:
            wait_for("cup")
            with lab.run("second", there) as second:
                result["second"] = second.wait(60), lab.log("second")
            result["labels"] = sorted({each.label for each in intentions} - {""})
            wait_for("cup")
            for pid in processes_of(first.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        with lab.run("successor", there) as successor:
            wait_for("bottle")
            lab.cable.cut = True
            with lab.run("latecomer", here) as latecomer:
                wait_for("cup")
                lab.cable.cut = False
                result["latecomer"] = latecomer.wait(60), lab.log("latecomer")
            result["successor"] = successor.poll()
    return result


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "result.json").write_text(json.dumps(globals()[sys.argv[2]](Lab(folder))))
