"""Whatever a parser of ours is given, it gives a result or a `UserError`."""

import asyncio
import io
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import islice
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper
from rosbags.rosbag2 import StoragePlugin

from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.arm.server.description import read_arm
from girsdf_ros.core.camera import NEON, read_neon_calibration, read_scene_camera
from girsdf_ros.core.config.loading import PARAMETERS, load_settings
from girsdf_ros.core.config.options import overrides_from
from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.core.files.intention_table import as_text
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.files.tables import Kind, read_chunks
from girsdf_ros.core.records import SceneObject
from girsdf_ros.intention.model_card import Card, open_recurrent
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.intention.scorers.gazeemd import read_thresholds
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.lab.dataset.cases import read_cases
from girsdf_ros.lab.labelling.coco import CocoImport
from girsdf_ros.lab.labelling.prompts import read_prompts
from girsdf_ros.lab.labelling.protocol import read_protocol
from girsdf_ros.sim.phone.faults import Episode, Faults
from girsdf_ros.sim.phone.rtsp import RtspServer
from girsdf_ros.sim.phone.timeline import Timeline
from girsdf_ros.sources.bags.images import BadFrameError, to_bgr
from girsdf_ros.sources.glasses.address import parse_address
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.recordings.labels import ObjectTable
from girsdf_ros.sources.recordings.writing import write_objects
from test.bags import rig
from test.parsers.damage import altered, damaged, result_or_refusal, spoilt
from test.recordings import layouts

CONFIG = {"/**/fusion": {"ros__parameters": {"commit_s": 3}}, "gaze_yolo": {"targets": ["cup"]}}
PROFILE = {"girsdf_profile": 1, "subject": "p", "offset_x_deg": 1.5, "emd_thresholds": "cup=3"}
COCO = {
    "categories": [{"id": 1, "name": "cup"}],
    "images": [{"id": 1, "file_name": "a-0123abcd-000003.jpg", "width": 320, "height": 240}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [9, 9, 40, 40], "attributes": {"rotation": 5}}
    ],
}
ARM_MODEL = share_folder() / "resource" / "arms" / "sim.xml"
CARD = {"format": 1, **asdict(Card("lstm", ("cup",), 256, 1.9, 0.6))}


def shipped(name):
    return yaml.safe_load((share_folder() / "config" / name).read_text())


def text_like(*examples):
    edits = st.sampled_from(examples).flatmap(lambda text: damaged(text.encode()))
    return edits.map(lambda data: data.decode(errors="replace")) | st.text()


@pytest.mark.parametrize(
    ("read", "fields"),
    [
        (partial(load_settings, {}), CONFIG),
        (read_profile, PROFILE),
        (read_protocol, shipped("protocol.yaml")),
        (load_layout, shipped("table.yaml")),
        (read_arm, shipped("arms/sim.yaml") | {"model": str(ARM_MODEL)}),
    ],
    ids=["configuration", "profile", "protocol", "layout", "arm"],
)
@given(data=st.data())
def test_a_yaml_file_is_read_or_refused(folder, read, fields, data):
    content = data.draw(altered(fields) | damaged(yaml.safe_dump(fields).encode()))
    (path := folder / "file.yaml").write_bytes(content)
    with result_or_refusal():
        assert read(path)


@given(st.sampled_from(sorted(PARAMETERS)), text_like("=3", ":=0.5", "=true", "=cpu"))
def test_an_assignment_is_read_or_refused(name, rest):
    with result_or_refusal():
        assert load_settings(overrides_from({}, [name + rest]))


@pytest.mark.parametrize(
    ("parse", "example"),
    [
        (parse_address, "pupil://192.168.1.20:8080"),
        (read_thresholds, "cup=3.5, *=inf"),
        (Episode.parse, "dropout:5:2"),
    ],
    ids=["address", "thresholds", "fault"],
)
@given(data=st.data())
def test_a_typed_value_is_read_or_refused(parse, example, data):
    with result_or_refusal():
        parse(data.draw(text_like(example)))


@given(spoilt(json.loads(layouts.scene_camera_json(NEON))), damaged(layouts.calibration_bin(NEON)))
def test_a_camera_file_gives_a_usable_camera_or_is_refused(text, binary):
    for read, content in ((read_scene_camera, text), (read_neon_calibration, binary)):
        with result_or_refusal():
            camera = read(content)
            assert camera.fx >= 1
            assert np.isfinite([camera.fx, camera.fy, *camera.distortion]).all()


@given(damaged(b'a,b,c,d,e\n1.5,,1,1700000000123456789,cup\n2.5,"3,5",0,1.70000000012346E+18,x\n'))
def test_a_table_is_read_or_refused(folder, content):
    (path := folder / "table.csv").write_bytes(content)
    with result_or_refusal():
        for rows in read_chunks(path, dict(zip("abcde", Kind, strict=True))):
            assert np.isfinite(rows["a"]).all()


@given(st.text("=+-@a ,\"#'é", min_size=1).map(str.strip).filter(lambda text: text[:1] != "'"))
def test_a_label_is_guarded_for_spreadsheets_and_comes_back_as_it_was(folder, label):
    scenes = [(0.0, (SceneObject(0, label, (10.0, 10.0, 50.0, 50.0)),))]
    write_objects(path := folder / "objects.csv", scenes)
    assert as_text(label).replace('"', '""') in path.read_text()
    assert list(ObjectTable(path)) == scenes


def labelled(clip, folder):
    layouts.plain_without_video(clip, folder)
    (folder / "trials.csv").write_text("start,end,object_id,action\n0,0.1,1,grasp\n")
    (folder / "prompts.csv").write_text("start,end,label,action\n0,0.1,bottle,grasp\n")


def neon_with_layout(clip, folder):
    layouts.native_neon(clip, folder)
    (folder / "gaze.dtype").write_text("[('x', '<f4'), ('y', '<f4')]")


def mcap(clip, folder):
    recording = open_recording(layouts.plain_without_video(clip, folder.with_name("source")))
    write_bag(recording.frames(), recording.gaze(), folder)


def sqlite(clip, folder):
    streams = rig.stream("/image", rig.jpeg, 0.1, 30), rig.stream("/eye", rig.point, 0.1, 100)
    rig.foreign_bag(folder, rig.merged(*streams), StoragePlugin.SQLITE3)


@pytest.fixture(
    scope="module",
    params=[*layouts.LAYOUTS, labelled, neon_with_layout, mcap, sqlite],
    ids=lambda layout: layout.__name__,
)
def recording(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording") / "it"
    request.param(layouts.drawn_clip(frames=5), folder)
    return folder


@given(data=st.data())
def test_a_recording_with_a_damaged_file_is_read_in_time_order_or_refused(recording, data):
    path = data.draw(st.sampled_from(sorted(recording.iterdir())))
    good = path.read_bytes()
    is_json = path.suffix == ".json" and json.loads(good)
    path.write_bytes(data.draw(spoilt(json.loads(good)) if is_json else damaged(good)))
    try:
        with result_or_refusal():
            opened = open_recording(recording)
            steps = list(islice(opened.steps(), 100))
            assert (np.diff([frame.time for _, frame in steps]) > 0).all()
            if steps[0][1].picture is None:
                list(islice(run_recording(opened, load_settings()), 5))
                read_prompts(recording)
                read_cases([opened])
    finally:
        path.write_bytes(good)


@given(
    st.sampled_from(["bgr8", "mono16", "bayer_rggb8", "yuv422", "nv12", "32FC1", "8UC4", ""]),
    st.tuples(*[st.integers(0, 9)] * 2, st.integers(0, 40), st.booleans()),
    st.sampled_from([0, 1, 1, 1.5, 2]),
)
def test_an_image_message_gives_a_colour_image_or_is_a_bad_frame(encoding, shape, rows):
    fields = dict(zip(("width", "height", "step", "is_bigendian"), shape, strict=True))
    data = bytes(int(rows * fields["height"]) * fields["step"])
    with suppress(BadFrameError):
        image = to_bgr(SimpleNamespace(encoding=encoding, data=data, **fields))
        assert image.shape == (fields["height"], fields["width"], 3)


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("result.json"), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


@given(spoilt(COCO) | damaged(zipped(json.dumps(COCO))))
def test_coco_is_read_or_refused(folder, content):
    (path := folder / "coco").write_bytes(content)
    with result_or_refusal():
        CocoImport(path)


def fusion_network(card):
    value = partial(helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT, shape=[1, 3])
    node = helper.make_node("Identity", ["input"], ["output"])
    graph = helper.make_graph([node], "", [value("input")], [value("output")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"girsdf": card})
    return model


@given(
    spoilt(CARD).map(lambda card: fusion_network(card.decode(errors="replace")).SerializeToString())
    | damaged(fusion_network(json.dumps(CARD)).SerializeToString())
)
def test_a_model_and_its_card_are_read_or_refused(folder, content):
    (path := folder / f"{hash(content)}.onnx").write_bytes(content)
    with result_or_refusal():
        assert open_recurrent(str(path))[1].network in ("lstm", "gru")


@given(
    damaged(
        b"SETUP rtsp://phone/?camera=gaze RTSP/1.0\r\nCSeq: 1\r\nContent-Length: 2\r\n"
        b"Transport: RTP/AVP/TCP;interleaved=0-1\r\n\r\nok$\x01\x00\x02rr"
    )
)
def test_the_emulator_answers_rtsp_or_hangs_up(request_bytes):
    async def serve():
        server, reader = RtspServer(Timeline(Faults()), [], "127.0.0.1"), asyncio.StreamReader()
        reader.feed_data(request_bytes)
        reader.feed_eof()
        # These are what the emulator ends a call on.
        with pytest.raises((EOFError, ValueError, asyncio.LimitOverrunError)):
            await server.serve(reader, replies := io.BytesIO())
        server.close()
        assert replies.getvalue()[:8] in (b"", b"RTSP/1.0")

    asyncio.run(serve())
