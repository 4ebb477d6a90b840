import signal
from collections import Counter

import pytest
from girsdf import msg
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rclpy.duration import Duration

from girsdf_ros.nodes.base.messages import header
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.bags.writer import BagWriter
from girsdf_ros.sources.recordings import open_recording
from test.bags.rig import (
    EYE_TRACKER,
    Player,
    entries_of,
    jpeg,
    merged,
    point,
    raw,
    small_bag,
    stream,
)
from test.graph import GIRSDF, girsdf, new_domain, ros_node, running, wait_until

pytestmark = pytest.mark.slow


def commit(stamp):
    return msg.Intention(header=header(stamp), committed=True, commit_id=3, live=True)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_inputs_are_kept_byte_for_byte_and_intentions_under_a_name_no_arm_obeys(tmp_path, ending):
    entries = merged(
        stream("/lab/scene/image_raw", raw, 1, 30),
        stream("/eye", point, 1, 100),
        stream("/lab/intention", commit, 1, 30),
    )
    bag, domain = tmp_path / "bag", new_domain()
    command = [*GIRSDF, "record", "--out", bag, "--namespace", "lab", "--remap", "gaze:=/eye"]
    with running(command, domain, tmp_path / "log") as recorder, ros_node(domain) as node:
        player = Player(node, entries).wait_for_listeners()
        player.play(rate=10)
        for publisher in player.publishers.values():
            assert publisher.wait_for_all_acked(Duration(seconds=60))
        recorder.send_signal(ending)
        assert recorder.wait(60) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()
    recorded = list(entries_of(bag))
    assert {topic for _, topic, _, _ in recorded} == {
        "/scene/image_raw",
        "/gaze",
        "/recorded/intention",
    }
    for kind in (types.IMAGE, types.POINT, types.INTENTION):
        # DDS pads a message to a multiple of four bytes.
        sent, kept = (
            [e[3].rstrip(b"\0") for e in es if e[2] == kind] for es in (entries, recorded)
        )
        assert kept == sent
    assert len(list(open_recording(bag).steps())) == 30


def test_a_killed_recorder_leaves_all_but_the_last_second_for_every_reader(tmp_path):
    entries = merged(
        stream("/scene/image_raw/compressed", jpeg, 3, 30), stream("/gaze", point, 3, 100)
    )
    bag, domain = tmp_path / "bag", new_domain()
    with (
        running([*GIRSDF, "record", "--out", bag], domain, tmp_path / "log") as recorder,
        ros_node(domain) as node,
    ):
        Player(node, entries).wait_for_listeners().play()
        recorder.kill()
    assert len(list(open_recording(bag).steps())) >= 60
    assert Counter(topic for _, topic, _, _ in entries_of(bag))["/gaze"] >= 200
    with (bag / "bag.mcap").open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        assert len(list(reader.iter_decoded_messages(topics=["/gaze"]))) >= 200


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(tmp_path):
    entries = merged(
        stream("scene/image_raw/compressed", jpeg, 2, 30), stream("gaze", point, 2, 100)
    )
    with BagWriter(tmp_path / "bag") as bag:
        for part in (entries[:130], entries[130:]):
            metadata = {path: path.read_bytes() for path in tmp_path.glob("bag/*.yaml")}
            for seconds, topic, kind, data in part:
                bag.write(topic, kind, round(seconds * 1e9), data)
            bag.save()
        written = (tmp_path / "bag/bag.mcap").read_bytes()
    (tmp_path / "bag/bag.mcap").write_bytes(written[: len(written) * 3 // 4])
    for path, data in metadata.items():
        path.write_bytes(data)
    assert len(list(open_recording(tmp_path / "bag").steps())) == 30


@pytest.mark.parametrize("video", [True, False])
def test_a_replaying_eye_tracker_is_recorded_for_the_duration(tmp_path, video):
    source, domain = small_bag(tmp_path / "source", 10, video), new_domain()
    command = [*EYE_TRACKER, "-p", f"source:={source}", "-p", "loop:=true"]
    with running(command, domain, tmp_path / "log"), ros_node(domain) as node:
        wait_until(lambda: node.count_publishers("/gaze"))
        options = {"env": {"ROS_DOMAIN_ID": str(domain)}}
        result = girsdf("record", "--out", tmp_path / "bag", "--duration", 1.5, **options)
    assert result.returncode == 0, result.stderr
    gaze, frame = list(open_recording(tmp_path / "bag").steps())[-2]
    expected = next(open_recording(source).frames())
    assert frame.time > 0.5
    assert (frame.camera, frame.objects) == (expected.camera, expected.objects)
    assert gaze.xy[-1].tolist() == [160, 120]


def test_with_no_graph_it_names_the_topics_and_leaves_no_bag(tmp_path):
    result = girsdf("record", "--out", tmp_path / "bag", "--duration", 1.5, "--namespace", "lab")
    assert result.returncode == 1
    assert "nothing publishes /lab/gaze" in result.stderr
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = girsdf("record", "--out", tmp_path)
    assert (result.returncode, "exists already" in result.stderr) == (1, True)
    assert (tmp_path / "notes").read_text() == "mine"
