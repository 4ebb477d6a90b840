import pickle
import shutil
from array import array

import numpy as np
import pytest
from mcap.writer import Writer
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin

from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.base.messages import camera_info_message
from girsdf_ros.sources.bags.types import typestore
from girsdf_ros.sources.recordings import find_recordings, open_recording
from test.bags.rig import CAMERA, PICTURE, START, foreign_bag, jpeg, merged, point, raw, stream

MCAP, SQLITE, ZSTD = StoragePlugin.MCAP, StoragePlugin.SQLITE3, CompressionFormat.ZSTD


def video(topic="/world/image", make=raw, **options):
    return stream(topic, make, 1, 30, **options)


def gaze(topic="/tracker/point", make=point, **options):
    return stream(topic, make, 1, 100, **options)


def info(topic, camera):
    return stream(topic, lambda stamp: camera_info_message(stamp, camera), 1, 1)


def assert_whole(path):
    steps = list(open_recording(path).steps())
    np.testing.assert_allclose([frame.time for _, frame in steps], np.arange(30) / 30, atol=1e-6)
    np.testing.assert_allclose(steps[-1][1].picture.to_ndarray(), PICTURE, atol=2)
    assert sum(len(samples) for samples, _ in steps) == 97
    assert steps[-1][0].xy[-1].tolist() == [160, 120]


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
@pytest.mark.parametrize("make", [raw, jpeg])
def test_another_drivers_bag_opens_as_a_folder_or_a_bare_file_under_any_name(
    tmp_path, storage, make
):
    bag = foreign_bag(tmp_path / "bag", merged(video(make=make, late_s=0.3), gaze()), storage)
    bag = bag.rename(tmp_path / "essai n°1 #2? 100%25")
    before = {path: path.read_bytes() for path in bag.iterdir()}
    assert_whole(bag)
    assert_whole(next(bag.glob("bag.*")))
    assert {path: path.read_bytes() for path in bag.iterdir()} == before


@pytest.mark.parametrize(
    ("storage", "mode"),
    [
        (MCAP, CompressionMode.STORAGE),
        (SQLITE, CompressionMode.FILE),
        (MCAP, CompressionMode.MESSAGE),
    ],
)
def test_a_compressed_bag_opens(tmp_path, storage, mode):
    assert_whole(foreign_bag(tmp_path / "bag", merged(video(), gaze()), storage, (mode, ZSTD)))


def test_a_folder_of_bare_files_is_a_recording_each(tmp_path):
    bag = foreign_bag(tmp_path / "bag", merged(video(), gaze()))
    (tmp_path / "all").mkdir()
    for name in ("a.mcap", "b.mcap"):
        shutil.copy(bag / "bag.mcap", tmp_path / "all" / name)
    assert [recording.name for recording in find_recordings(tmp_path / "all")] == ["a", "b"]


def test_a_bag_can_be_handed_to_another_process(tmp_path):
    recording = open_recording(foreign_bag(tmp_path / "bag", merged(video(), gaze())))
    assert sum(map(len, pickle.loads(pickle.dumps(recording)).gaze())) == 100


def test_a_file_from_the_mcap_library_opens_with_short_type_names(tmp_path):
    with (tmp_path / "own.mcap").open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start("ros2")
        for seconds, topic, kind, data in [*video("cam"), *gaze("eye")]:
            if topic not in channels:
                text = typestore().generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind.replace("/msg", ""), "ros2msg", text)
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], round(seconds * 1e9), data, 0)
        writer.finish()
    assert_whole(tmp_path / "own.mcap")


def test_image_transports_other_forms_are_no_further_cameras(tmp_path):
    others = [video(f"/world/image/{form}", jpeg) for form in ("compressedDepth", "zstd")]
    assert_whole(foreign_bag(tmp_path / "bag", merged(*others, video(), gaze())))


@pytest.mark.parametrize(("topic", "used"), [("/lens", True), ("/wrist/camera_info", False)])
def test_a_lone_camera_info_is_used_unless_it_is_another_cameras(tmp_path, topic, used):
    entries = merged(video("/scene/image_raw"), video("/wrist/image"), gaze(), info(topic, CAMERA))
    camera = next(open_recording(foreign_bag(tmp_path / "bag", entries)).frames()).camera
    assert (camera == CAMERA) == used


def test_our_names_win_in_any_namespace_and_a_camera_offered_twice_is_one(tmp_path):
    entries = merged(
        video("/lab/scene/image_raw"),
        video("/lab/scene/image_raw/compressed", jpeg),
        video("/lab/eye/image_raw", start=START + 0.01),
        gaze("/lab/gaze"),
        gaze("/clicked_point", start=START + 0.5),
        info("/lab/eye/camera_info", CAMERA.scaled_to(320, 100)),
        info("/lab/scene/camera_info", CAMERA.scaled_to(640, 480)),
    )
    bag = foreign_bag(tmp_path / "bag", entries)
    assert_whole(bag)
    assert next(open_recording(bag).frames()).camera == CAMERA


def fractions(stamp):
    message = point(stamp)
    message.point.x = message.point.y = 0.5
    return message


@pytest.mark.parametrize(
    ("streams", "cause"),
    [
        (lambda: [video("/a"), video("/b"), gaze()], "could be the scene: /a, /b"),
        (lambda: [video(), gaze("/a"), gaze("/b")], "could be gaze: /a, /b"),
        (lambda: [video()], "no messages for gaze"),
        (lambda: [gaze()], "no messages for the scene"),
        (lambda: [video(), gaze(make=lambda _: point(0))], "stamp on /tracker/point .* is zero"),
        (lambda: [video(make=lambda _: raw(0)), gaze()], "/world/image .* its stamp is zero"),
        (lambda: [video(), gaze(make=lambda stamp: point(stamp + 5))], r"are \+5.000 s from"),
        (lambda: [video(), gaze(start=START + 3600)], "does not overlap the video"),
        (lambda: [video(), gaze(start=START - 3600)], "does not overlap the video"),
        (lambda: [video(), gaze(make=fractions)], "fractions of the image"),
        (lambda: [video(), gaze(), gaze(late_s=1)], "go back by 1.0 s"),
        (lambda: [video(), video(late_s=1), gaze()], "go back by 1.0 s"),
    ],
)
def test_a_bag_that_cannot_be_used_is_refused_with_the_cause(tmp_path, streams, cause):
    bag = foreign_bag(tmp_path / "bag", merged(*streams()))
    with pytest.raises(UserError, match=cause):
        list(open_recording(bag).steps())


def test_a_corrupt_frame_is_left_out_with_a_warning(tmp_path, caplog):
    def sometimes_corrupt(stamp):
        message = jpeg(stamp)
        if stamp == START + 0.5:
            message.data = array("B", b"not a picture")
        return message

    bag = foreign_bag(tmp_path / "bag", merged(video(make=sometimes_corrupt), gaze()))
    assert len(list(open_recording(bag).frames())) == 29
    assert "left out 1 of the frames" in caplog.text


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
@pytest.mark.parametrize("kept", [0, 5, 3_000_000])
def test_a_bag_that_was_cut_in_copying_is_refused(tmp_path, storage, kept):
    bag = foreign_bag(tmp_path / "bag", merged(video(), gaze()), storage)
    file = next(bag.glob("bag.*"))
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(UserError, match="cut short or damaged"):
        list(open_recording(bag).steps())


def test_what_a_killed_recorder_left_opens_up_to_its_last_whole_chunk(tmp_path, caplog):
    bag = foreign_bag(tmp_path / "bag", merged(video(), gaze()))
    (bag / "metadata.yaml").unlink()
    file = (bag / "bag.mcap").rename(bag / "bag_0.mcap")
    file.write_bytes(file.read_bytes()[:4_000_000])
    assert len(list(open_recording(bag).steps())) == 15
    assert "never closed" in caplog.text
