"""Input far past any real use is refused before it can cost time or memory, and runs no code."""

import json
import pickle
from functools import partial

import numpy as np
import pytest
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from girsdf_ros.core.camera import read_scene_camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.model_card import open_gaze_yolo, open_recurrent
from girsdf_ros.intention.objects.detectors import open_detector
from girsdf_ros.lab.labelling.coco import CocoImport
from girsdf_ros.lab.labelling.protocol import read_protocol
from girsdf_ros.sources.recordings import open_recording
from test.parsers.test_any_input import CARD, fusion_network
from test.recordings import layouts
from test.scenes import CUP, write_table_recording

ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)


def read_bag_metadata(path):
    path.with_name("metadata.yaml").write_text("rosbag2_bagfile_information:\n" + path.read_text())
    open_recording(path.parent)


@pytest.mark.parametrize(
    "read", [partial(load_settings, {}), read_profile, read_protocol, read_bag_metadata]
)
@pytest.mark.parametrize(
    ("text", "cause"),
    [(ALIASES, "with its aliases"), ("a: " + "[" * 50_000, "over 20 levels")],
    ids=["aliases", "nesting"],
)
def test_tangled_yaml_is_refused_unbuilt(tmp_path, read, text, cause):
    (path := tmp_path / "file.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read(path)


def test_an_alias_may_share_a_value(tmp_path):
    (path := tmp_path / "c.yaml").write_text("fusion: &a {stale_s: 1}\nmanipulator: *a")
    assert load_settings({}, path).manipulator.stale_s == 1


@pytest.mark.parametrize("read", [read_scene_camera, CocoImport])
def test_deeply_nested_json_is_refused(tmp_path, read):
    (path := tmp_path / "file.json").write_text("[" * 500_000)
    with pytest.raises(UserError, match="nested too deeply"):
        read(path)


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("recording.json", 10**7, "over 1 MB"),
        ("scene_camera.json", 10**7, "over 1 MB"),
        ("calibration.bin", 10**7, "over 1 MB"),
        ("gaze.csv", 10**9, "a line of over 100000 characters"),
        ("objects.csv", 5 * 10**9, "over 4 GB"),
    ],
)
def test_a_huge_file_is_refused_unread(tmp_path, name, size, cause):
    with (write_table_recording(tmp_path, [(CUP, 1)]) / name).open("ab") as file:
        file.truncate(size)
    with pytest.raises(UserError, match=cause):
        open_recording(tmp_path)


def test_a_thousand_objects_at_a_time_are_the_most(tmp_path):
    objects = dict.fromkeys(range(1000), ("cup", (10, 10, 50, 50)))
    recording = open_recording(write_table_recording(tmp_path, [(CUP, 1)], objects))
    assert len(next(recording.frames()).objects) == 1000
    with pytest.raises(UserError, match="line 1002: over 1000 objects"):
        open_recording(write_table_recording(tmp_path, [(CUP, 1)], objects | {1000: objects[0]}))


@pytest.mark.parametrize(("step_s", "cause"), [(1e-5, "over 10000 Hz"), (0, "rounded")])
def test_gaze_that_is_too_dense_is_refused(tmp_path, step_s, cause):
    rows = "".join(f"{n * step_s},200,200\n" for n in range(60_000))
    (write_table_recording(tmp_path, [(CUP, 1)]) / "gaze.csv").write_text(f"time,x,y\n{rows}")
    with pytest.raises(UserError, match=cause):
        open_recording(tmp_path)


class Marks:
    """Unpickling it makes an empty file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize(
    "load",
    [partial(open_gaze_yolo, device="cpu"), open_recurrent, partial(open_detector, device="cpu")],
)
def test_a_pickle_given_as_a_model_is_not_run(tmp_path, load):
    (path := tmp_path / "model.onnx").write_bytes(pickle.dumps(Marks(tmp_path / "marker")))
    with pytest.raises(UserError, match="not an ONNX model"):
        load(str(path))
    assert not (tmp_path / "marker").exists()


def test_a_pickle_in_a_recording_is_not_run(tmp_path):
    folder = layouts.player_folder(layouts.drawn_clip(frames=3), tmp_path / "it")
    np.save(folder / "world_timestamps.npy", np.array([Marks(tmp_path / "marker")]))
    with pytest.raises(UserError, match="damaged"):
        open_recording(folder)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "read", [partial(load_settings, {}), read_profile, read_protocol, read_bag_metadata]
)
def test_a_yaml_tag_is_not_run(tmp_path, read):
    tag = f"!!python/object/apply:builtins.open ['{tmp_path / 'marker'}', w]"
    (path := tmp_path / "file.yaml").write_text(f"girsdf_profile: 1\noffset_x_deg: {tag}\n")
    with pytest.raises(UserError):
        read(path)
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("location", ["../notes", "{}/notes", "link"])
def test_a_model_cannot_take_its_weights_from_outside_its_folder(tmp_path, location):
    def write(name, location):
        weights = numpy_helper.from_array(np.zeros((1, 3), np.float32), "weights")
        set_external_data(weights, location)
        weights.ClearField("raw_data")
        model = fusion_network(json.dumps(CARD))
        model.graph.initializer.append(weights)
        model.graph.node[0].CopyFrom(helper.make_node("Add", ["input", "weights"], ["output"]))
        (folder / name).write_bytes(model.SerializeToString())
        return str(folder / name)

    (folder := tmp_path / "models").mkdir()
    for place in (tmp_path, folder):
        (place / "notes").write_bytes(bytes(12))
    (folder / "link").symlink_to(tmp_path / "notes")
    assert open_recurrent(write("beside.onnx", "notes"))
    with pytest.raises(UserError, match="not an ONNX model"):
        open_recurrent(write("outside.onnx", location.format(tmp_path)))
