import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml
from girsdf import msg
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rclpy.serialization import deserialize_message

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.records import Gaze
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.scaler import Scaler
from test.bags.rig import entries_of
from test.graph import girsdf, read_rows
from test.recordings.reading import all_gaze

FRAMES, SAMPLES = open_recording("demo").frame_count, len(all_gaze("demo"))


def convert(source, bag):
    result = girsdf("convert", source, "--out", bag)
    assert result.returncode == 0, result.stderr
    return bag


@pytest.fixture(scope="module")
def demo_bag(tmp_path_factory):
    return convert("demo", tmp_path_factory.mktemp("bags") / "new folder" / "démo")


def test_the_mcap_projects_reader_decodes_every_message_from_the_bags_own_definitions(demo_bag):
    with (demo_bag / "démo.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        assert reader.get_summary().chunk_indexes
        counts = Counter()
        for _, channel, record, message in reader.iter_decoded_messages():
            counts[channel.topic] += 1
            if hasattr(message, "header"):
                stamp = message.header.stamp
                assert stamp.sec * 10**9 + stamp.nanosec == record.log_time
    assert counts == {
        "/scene/image_raw/compressed": FRAMES,
        "/scene/camera_info": FRAMES,
        "/gaze": SAMPLES,
        "/recorded/start_time": 1,
    }


def test_the_metadata_has_what_jazzys_rosbag2_reads_and_the_type_hash_that_rosidl_made(demo_bag):
    text = (demo_bag / "metadata.yaml").read_text("utf-8")
    about = yaml.safe_load(text)["rosbag2_bagfile_information"]
    # The keys that rosbag2_storage/yaml.hpp decodes for version 8.
    assert (about["version"], about["storage_identifier"]) == (8, "mcap")
    assert about.keys() >= {"compression_format", "compression_mode", "custom_data", "ros_distro"}
    assert about["relative_file_paths"] == [file["path"] for file in about["files"]]
    for span in (about, *about["files"]):
        assert span["duration"]["nanoseconds"] == pytest.approx(FRAMES / 30 * 1e9, abs=1e8)
        assert span["starting_time"]["nanoseconds_since_epoch"] > 0
        assert span["message_count"] == 2 * FRAMES + SAMPLES + 1
    topics = {t["topic_metadata"]["name"]: t for t in about["topics_with_message_count"]}
    generated = json.loads(Path(sys.prefix, "share/girsdf/msg/Gaze.json").read_text())
    hashes = {each["type_name"]: each["hash_string"] for each in generated["type_hashes"]}
    assert topics["/gaze"]["topic_metadata"] == {
        "name": "/gaze",
        "type": "girsdf/msg/Gaze",
        "serialization_format": "cdr",
        "offered_qos_profiles": "",
        "type_description_hash": hashes["girsdf/msg/Gaze"],
    }


def test_the_bag_holds_the_sources_frames_camera_and_every_gaze_sample(demo_bag):
    source, bag, scale = open_recording("demo"), open_recording(demo_bag), Scaler(128)
    for theirs, ours in zip(source.frames(), bag.frames(), strict=True):
        assert ours.time == pytest.approx(theirs.time, abs=1e-9)
        assert ours.camera == theirs.camera
    assert np.abs(scale(ours.picture).astype(int) - scale(theirs.picture)).mean() < 3
    theirs, ours = sum(source.gaze(), Gaze()), sum(bag.gaze(), Gaze())
    np.testing.assert_allclose(ours.time, theirs.time, atol=1e-9)
    np.testing.assert_allclose(ours.xy, theirs.xy, atol=1e-3)
    first = next(data for _, topic, _, data in entries_of(demo_bag) if topic == "/gaze")
    assert deserialize_message(first, msg.Gaze).x == pytest.approx(theirs.xy[0, 0])


def test_the_bag_keeps_its_sources_labels(demo_bag):
    theirs, ours = (Labels(open_recording(source)) for source in ("demo", demo_bag))
    assert ours.trials() == theirs.trials() != []
    assert list(ours.objects()) == list(theirs.objects()) != []
    assert ours.subject() == theirs.subject() is not None


def decisions(source, table):
    assert girsdf("run", source, "--out", table).returncode == 0
    columns = ("time", "object_id", "label", "action", "committed")
    return [[row[column] for column in columns] for row in read_rows(table)]


def test_a_recording_without_video_keeps_its_objects_clock_and_intentions(tmp_path):
    source = tmp_path / "plain"
    source.mkdir()
    (source / "recording.json").write_text('{"width": 1088, "height": 1080}')
    for name in ("gaze.csv", "objects.csv"):
        head, *rows = (share_folder() / "resource/demo" / name).read_text().splitlines()
        rows = [f"{float(row.partition(',')[0]) + 42.5},{row.partition(',')[2]}" for row in rows]
        (source / name).write_text("\n".join([head, *rows]))
    bare = shutil.move(convert(source, tmp_path / "bag") / "bag.mcap", tmp_path)
    expected = decisions(source, tmp_path / "a.csv")
    assert float(expected[0][0]) >= 42.5
    assert any(row[-1] == "1" for row in expected)
    assert decisions(bare, tmp_path / "b.csv") == expected


def test_a_real_clip_gives_the_same_intentions_from_its_bag(real_data, tmp_path):
    source = real_data / "neon-native"
    expected = decisions(source, tmp_path / "a.csv")
    found = decisions(convert(source, tmp_path / "bag"), tmp_path / "b.csv")
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert sum(row[2] == "cell phone" for row in expected) > 60
    # JPEG moves boxes by a pixel or so, and that can move a change of target by a frame.
    assert sum(a[2:] != b[2:] for a, b in zip(found, expected, strict=True)) <= 3


@pytest.mark.parametrize("name", ["folder", "file"])
def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").write_text("mine")
    result = girsdf("convert", "demo", "--out", tmp_path / name)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "exists already" in result.stderr
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "folder"]


def test_a_fault_half_way_leaves_nothing(tmp_path):
    def frames():
        for frame in open_recording("demo").frames():
            if frame.time > 1:
                raise UserError("damaged")
            yield frame

    with pytest.raises(UserError, match="damaged"):
        write_bag(frames(), [], tmp_path / "deep" / "bag")
    assert not list(tmp_path.iterdir())
