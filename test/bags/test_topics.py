"""Source `topics`, over real DDS."""

import time
from array import array

import numpy as np
import pytest
from girsdf import msg
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String

from girsdf_ros.nodes.base import messages
from test.bags.rig import (
    CAMERA,
    COLOUR,
    EYE_TRACKER,
    START,
    Player,
    entries_of,
    eye_tracker,
    jpeg,
    merged,
    point,
    raw,
    small_bag,
    stream,
)
from test.graph import GIRSDF, collect, new_domain, ros_node, running, wait_until

pytestmark = pytest.mark.slow


IMAGE, JPEG = "/scene/image_raw", "/scene/image_raw/compressed"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def with_fresh_gaze(scenes):
    return [scene for scene in list(scenes) if scene.gaze.age and scene.gaze.age[-1] < 0.05]


def test_a_played_bag_is_restamped_as_now_and_each_loop_restarts_the_graph(tmp_path, log):
    entries = list(entries_of(small_bag(tmp_path / "bag", 1)))
    with eye_tracker(log) as (node, scenes), Player(node, entries).wait_for_listeners().looping():
        began = time.time()
        wait_until(lambda: len({scene.info.epoch for scene in with_fresh_gaze(scenes)}) >= 3)
    scene = messages.scene_from(with_fresh_gaze(scenes)[-1])
    assert began - 1 < scene.info.time < time.time() + 1
    assert START <= scene.info.source_time < START + 1
    assert (scene.info.focal_px, scene.info.live) == (CAMERA.fx, False)
    np.testing.assert_allclose(scene.image[50, 50], COLOUR, atol=3)
    for epoch in {scene.info.epoch for scene in scenes}:
        assert (np.diff([s.info.source_time for s in scenes if s.info.epoch == epoch]) > 0).all()


def test_a_best_effort_driver_with_raw_images_late_points_and_other_names_is_paired(log):
    entries = merged(stream("/cam/rgb", raw, 3, 30), stream("/eye", point, 3, 100, late_s=0.12))
    remaps = ["-r", "scene/image_raw:=/cam/rgb", "-r", "gaze:=/eye"]
    with (
        eye_tracker(log, *remaps) as (node, scenes),
        Player(node, entries, reliable=False).wait_for_listeners().looping(),
    ):
        wait_until(lambda: len(scenes) >= 50)
    assert len(with_fresh_gaze(scenes)) > 0.7 * len(scenes)
    scene = messages.scene_from(with_fresh_gaze(scenes)[-1])
    np.testing.assert_allclose(scene.image[50, 50], COLOUR, atol=1)
    assert scene.gaze.xy[-1].tolist() == [160, 120]


def test_a_qos_mismatch_is_named_and_overcome_and_latched_camera_info_is_used(log):
    entries = list(stream(JPEG, jpeg, 1, 30))
    with eye_tracker(log) as (node, scenes):
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        info = node.create_publisher(CameraInfo, "scene/camera_info", latched)
        info.publish(messages.camera_info_message(START, CAMERA))
        Player(node, entries).wait_for_listeners()
        with Player(node, entries, reliable=False).looping():
            wait_until(lambda: scenes and scenes[-1].info.focal_px == CAMERA.fx)
    assert f"A publisher of {JPEG} has incompatible QoS: RELIABILITY" in log.read_text()


def test_absent_input_is_named_once_by_its_resolved_topic(log):
    with eye_tracker(log, "-r", "gaze:=eyes", namespace="lab") as (node, _):
        node.create_publisher(String, "/lab/eyes", 1)
        wait_until(lambda: "No gaze" in log.read_text())
        time.sleep(2.2)
    text = log.read_text()
    assert text.count(f"No frames: nothing publishes /lab{JPEG} or /lab{IMAGE}.") == 1
    assert text.count("/lab/eyes is std_msgs/msg/String. Publish girsdf/msg/Gaze or") == 1


def test_stamps_that_do_not_match_are_reported_once_with_their_skew_and_frames_go_on(log):
    gaze = stream("/gaze", lambda stamp: point(stamp - 50), 3, 100)
    with (
        eye_tracker(log) as (node, scenes),
        Player(node, merged(stream(JPEG, jpeg, 3, 30), gaze)).wait_for_listeners().looping(),
    ):
        wait_until(lambda: "behind" in log.read_text())
        seen = len(scenes)
        wait_until(lambda: len(scenes) > seen + 30)
    (line,) = [line for line in log.read_text().splitlines() if "behind" in line]
    assert float(line.split(" are ")[1].split()[0]) == pytest.approx(50, abs=1)
    assert "Stamps on /gaze" in line
    assert f"behind those on {JPEG}" in line
    assert not with_fresh_gaze(scenes)


def test_bad_messages_are_each_explained_once_and_good_ones_still_pass(log):
    def faulty(stamp):
        message = raw(stamp)
        match int((stamp - START) * 2):
            case 0:
                message.encoding = "h264"
            case 1:
                message.data = array("B", bytes(int(stamp * 1000 % 1000)))
            case 2:
                message.header.stamp.sec = message.header.stamp.nanosec = 0
        return message

    def corrupt(stamp):
        message = jpeg(stamp)
        message.data = message.data[:700] if stamp < START + 0.5 else message.data
        return message

    causes = ["its encoding, 'h264'", "bytes are not 320x240", f"{IMAGE} are zero", "is corrupt"]
    with eye_tracker(log) as (node, scenes):
        with Player(node, list(stream(IMAGE, faulty, 2, 30))).wait_for_listeners().looping():
            wait_until(lambda: scenes and all(cause in log.read_text() for cause in causes[:3]))
        with Player(node, list(stream(JPEG, corrupt, 1, 30))).wait_for_listeners().looping():
            wait_until(lambda: causes[3] in log.read_text())
            seen = len(scenes)
            wait_until(lambda: len(scenes) > seen)
    assert [log.read_text().count(cause) for cause in causes] == [1] * 4


def test_live_stamps_are_never_changed_and_ones_from_the_future_are_not_used(log):
    with eye_tracker(log, "-p", "live:=true") as (node, scenes):
        player = Player(node, list(stream(JPEG, jpeg, 1, 30))).wait_for_listeners()
        with player.looping():
            wait_until(lambda: len(scenes) > 5)
        player.play(stream(JPEG, jpeg, 1, 30, start=time.time() + 60))
        wait_until(lambda: "ahead of the ROS clock" in log.read_text())
    for scene in scenes:
        assert scene.info.live
        assert messages.time_of(scene.header) == pytest.approx(START, abs=1)


def test_a_bag_on_its_own_clock_cannot_be_declared_live(log):
    settings = ["-p", "source:=topics", "-p", "live:=true", "-p", "use_sim_time:=true"]
    with running([*EYE_TRACKER, *settings], new_domain(), log) as process:
        assert process.wait(90) != 0
    (line,) = log.read_text().splitlines()
    assert "drop live or use_sim_time" in line


def test_gaze_between_sparse_frames_is_all_kept(log):
    entries = merged(stream("/gaze", point, 1.6, 100), stream(JPEG, jpeg, 2, 2))
    with eye_tracker(log, "-p", "use_sim_time:=true") as (node, scenes):
        Player(node, entries, clock=True).wait_for_listeners().play()
        wait_until(lambda: scenes and scenes[-1].info.source_time == START + 1.5)
    assert len(scenes[-1].gaze.age) == 151


@pytest.fixture(params=["sim time", "wall time"])
def graph(request, tmp_path, log):
    """A player of a 4.5 s look at a cup, the six nodes' intentions, and the bag's entries."""
    simulated, domain = request.param == "sim time", new_domain()
    entries = list(entries_of(small_bag(tmp_path / "bag", 4.5, video=False)))
    command = [*GIRSDF, "bringup", "--source", "topics", "--single-process"]
    with running(command + ["--use-sim-time"] * simulated, domain, log), ros_node(domain) as node:
        intentions = collect(node, msg.Intention, "intention", 1000)
        wait_until(lambda: intentions, 200)
        yield Player(node, entries, clock=simulated).wait_for_listeners(), intentions, entries
    stamps = [messages.time_of(i.header) for i in intentions if i.label]
    assert all((stamp < START + 5) == simulated for stamp in stamps)


def test_a_pause_never_advances_a_commit_and_each_loop_commits_anew(graph):
    player, intentions, entries = graph
    # 2.4 s of the look is too short to commit, but not if the pauses counted.
    for begin in np.arange(0, 2.4, 0.4):
        player.play([entry for entry in entries if begin <= entry[0] - START < begin + 0.4])
        time.sleep(0.25 if begin < 1.5 else 1.0)
    assert any(intention.label == "cup" for intention in intentions)
    assert not any(intention.committed for intention in intentions)

    with player.looping():
        wait_until(lambda: len({i.commit_id for i in intentions if i.committed}) >= 2)
    first = next(n for n, intention in enumerate(intentions) if intention.committed)
    between = [i for i in intentions[first:] if i.label and not i.committed]
    assert min(intention.commit_progress for intention in between) == 0
    assert {(i.object_id, i.live) for i in intentions if i.committed} == {(7, False)}


def test_an_empty_scene_still_gives_a_list_of_objects_for_each_frame(log):
    def empty(stamp):
        return msg.ScoredObjects(
            header=messages.header(stamp), info=msg.FrameInfo(width=320, height=240)
        )

    domain = new_domain()
    command = [*GIRSDF, "bringup", "--source", "topics", "--single-process"]
    with (
        running([*command, "--remap", "scene/objects:=/table"], domain, log),
        ros_node(domain) as node,
        Player(node, list(stream("/table", empty, 2, 30))).looping(),
    ):
        results = collect(node, msg.ScoredObjects, "objects")
        wait_until(lambda: len(results) > 5, 200)
    assert not any(result.objects or result.gaze_fresh for result in results)
