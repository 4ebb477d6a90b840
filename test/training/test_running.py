"""Trained models at run time: the bundled one, what is refused, and the commit rule."""

import json
import shutil
from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from girsdf import msg

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.records import Action, SceneObject, ScoredObjects
from girsdf_ros.intention.fusion.recurrent import ScoreWindow
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.gaze_alignment.stage import GazeAlignment
from girsdf_ros.intention.gaze_map import GazeMapper
from girsdf_ros.intention.gaze_yolo.trained import TrainedModel
from girsdf_ros.intention.model_card import BUNDLED, open_gaze_yolo
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.lab.dataset.cases import read_cases
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import Trace
from girsdf_ros.lab.training.export import export
from girsdf_ros.lab.training.fitting import Recipe
from girsdf_ros.lab.training.recurrent import Recurrent, train_recurrent
from girsdf_ros.lab.training.scoring import ap50, detector_outputs, frames_right
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.sources.pairing import Pairing
from girsdf_ros.sources.recordings import find_recordings, open_recording
from test.graph import GIRSDF, collect, new_domain, ros_node, running, wait_until
from test.scenes import CUP, info, intentions_of, write_table_recording

FILE = share_folder() / "resource" / "models" / f"{BUNDLED}.onnx"
MODEL = {"gaze_yolo.model": BUNDLED}
SETTINGS = load_settings(MODEL)


@pytest.fixture(scope="module")
def cases(simulated):
    return read_cases(find_recordings(simulated))


@pytest.fixture(scope="module")
def outputs(cases):
    return detector_outputs(cases, SETTINGS)


@pytest.fixture
def grasp(cases, tmp_path):
    """A grasp trial, in a copy of its recording."""
    case = next(case for case in cases if case.trial.action is Action.GRASP)
    return replace(case, path=shutil.copytree(case.path, tmp_path / "copy"))


def card():
    return open_gaze_yolo(BUNDLED, "cpu")[1]


def fusion_file(path, bias=None, **changes):
    """An untrained LSTM for the bundled model. With `bias`, it always answers that state."""
    own = replace(card(), network="lstm", **changes)
    states = 2 * len(own.classes) + 1
    network = Recurrent("lstm", states)
    if bias is not None:
        network.output.bias.data[bias] = 50
    export(torch.nn.Sequential(network, torch.nn.Softmax(1)), torch.zeros(1, 5, states), own, path)
    return str(path)


def rewritten(path, **changes):
    model = onnx.load(FILE)
    said = json.loads(model.metadata_props[0].value) | changes
    onnx.helper.set_model_props(model, {"girsdf": json.dumps(said)} if changes else {})
    onnx.save(model, path)
    return str(path)


def test_the_bundled_model_is_small_and_credits_its_backbone():
    assert FILE.stat().st_size < 10e6
    assert "mobilenetv4" in card().credit
    assert "apache-2.0" in card().credit


def test_the_bundled_model_reads_simulated_wearers_that_it_has_not_seen(cases, outputs):
    assert ap50(cases, outputs) > 0.9
    assert frames_right(cases, outputs, SETTINGS.fusion) > 0.75


def test_the_target_keeps_one_id_and_nothing_else_is_committed(cases, outputs):
    for case in cases:
        made = outputs[case.path]
        intentions = list(map(Fusion(SETTINGS.fusion).step, made.frames))
        trace = Trace.of(intentions, made.scenes)
        on_target = trace.object_id == case.trial.object_id
        assert len({i.object_id for i, on in zip(intentions, on_target, strict=True) if on}) == 1
        assert trace.right(case.trial)[trace.commit_id > 0].all()


def test_without_gaze_the_objects_stay_and_there_is_no_target(grasp):
    gaze = pd.read_csv(grasp.path / "gaze.csv")
    gaze.loc[gaze.time > 0.05, ["x", "y"]] = np.nan
    gaze.to_csv(grasp.path / "gaze.csv", index=False)
    made = detector_outputs([grasp], SETTINGS)
    assert ap50([grasp], made) > 0.9
    assert max(o.view for frame in made[grasp.path].frames[24:] for o in frame.objects) < 0.2


def test_the_target_moves_with_the_gaze(grasp):
    boxes, gaze = (pd.read_csv(grasp.path / name) for name in ("objects.csv", "gaze.csv"))
    boxes = boxes.assign(x=(boxes.x0 + boxes.x1) / 2, y=(boxes.y0 + boxes.y1) / 2)
    other = boxes[
        boxes.object_id == boxes.object_id[boxes.object_id != grasp.trial.object_id].min()
    ]
    gaze = gaze.assign(**{axis: np.interp(gaze.time, other.time, other[axis]) for axis in "xy"})
    gaze.to_csv(grasp.path / "gaze.csv", index=False)
    scenes = Labels(open_recording(grasp.path)).objects()
    trace = Trace.of(intentions_of(grasp.path, MODEL), scenes).during(grasp.trial, 0.8)
    assert set(trace.object_id) == set(other.object_id)


@pytest.mark.parametrize("kind", ["lstm", "gru"])
def test_a_fusion_network_learns_from_the_detector(kind, cases, outputs, tmp_path):
    torch.set_num_threads(1)
    out = tmp_path / "fusion.onnx"
    train_recurrent(kind, cases, [], outputs, out, SETTINGS, Recipe(device="cpu"))
    assert frames_right(cases, outputs, replace(SETTINGS.fusion, fusion=str(out))) > 0.75


def test_the_graph_makes_the_input_that_the_model_was_trained_on(tmp_path):
    path = rewritten(tmp_path / "wide.onnx", sigma_deg=3.0, window_s=1.1)
    parameters = plan_graph({"gaze_yolo.model": path}).parameters
    assert parameters["gaze_map"]["sigma_deg"] == 3.0
    assert parameters["gaze_map"]["size"] == parameters["eye_tracker"]["image_size"] == card().size
    assert parameters["gaze_alignment"]["window_s"] == 1.1
    with pytest.raises(UserError, match=r"trained with gaze_map\.sigma_deg 3, not 2\.5"):
        plan_graph({"gaze_yolo.model": path, "gaze_map.sigma_deg": 2.5})


def test_the_nodes_run_a_trained_model_and_fusion_network(grasp, tmp_path):
    state = len(card().classes) + card().classes.index(grasp.label)
    models = "--model", rewritten(tmp_path / "m.onnx", sigma_deg=2.0)
    models += "--fusion", fusion_file(tmp_path / "f.onnx", state, sigma_deg=2.0)
    command, domain = [*GIRSDF, "bringup", "--source", grasp.path, "--loop", *models], new_domain()
    with ros_node(domain) as node, running(command, domain, tmp_path / "log"):
        received = collect(node, msg.Intention, "/intention")
        wait_until(lambda: (grasp.label, Action.GRASP) in [(m.label, m.action) for m in received])


@pytest.mark.parametrize(
    ("node", "parameter", "value"),
    [("gaze_map", "sigma_deg", 3), ("gaze_map", "size", 64), ("gaze_alignment", "window_s", 1.5)],
)
def test_a_map_from_a_node_with_other_settings_is_refused(grasp, node, parameter, value):
    settings = fit_to_models(SETTINGS)
    settings = replace(settings, **{node: replace(getattr(settings, node), **{parameter: value})})
    scene = Pairing(settings.eye_tracker).pair(next(open_recording(grasp.path).frames()), 0, False)
    aligned = GazeAlignment(settings.gaze_alignment).step(scene)
    with pytest.raises(UserError, match=f"{node}.{parameter} .* made with {value}"):
        TrainedModel(settings.gaze_yolo).step(scene, GazeMapper(settings.gaze_map).step(aligned))


def test_a_recording_without_video_is_refused(tmp_path):
    write_table_recording(tmp_path / "table", [(CUP, 1.0)])
    with pytest.raises(UserError, match="needs video"):
        intentions_of(tmp_path / "table", MODEL)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda path: None, "names no file"),
        (lambda path: path.write_text("weights"), "not an ONNX model"),
        (rewritten, "not a model that `girsdf train` made"),
        (lambda path: rewritten(path, classes=["cup"]), "not a model that `girsdf train` made"),
        (lambda path: rewritten(path, size=128), "not a model that `girsdf train` made"),
        (lambda path: rewritten(path, format=2), "format 2"),
        (fusion_file, "give it to --fusion"),
    ],
)
def test_a_file_that_is_no_gaze_yolo_is_refused_by_name(tmp_path, make, named):
    make(tmp_path / "odd.onnx")
    with pytest.raises(UserError, match=f"odd.onnx .*{named}"):
        fit_to_models(load_settings({"gaze_yolo.model": tmp_path / "odd.onnx"}))


@pytest.mark.parametrize(
    ("model", "changes", "named"),
    [
        ("pretrained", {}, "a trained Gaze-YOLO"),
        (BUNDLED, {"classes": ("cup", "trowel")}, "trowel"),
        (BUNDLED, {"window_s": 1.9}, "gaze map"),
    ],
)
def test_a_fusion_network_of_another_detector_is_refused_by_name(tmp_path, model, changes, named):
    fusion = fusion_file(tmp_path / "other.onnx", **changes)
    with pytest.raises(UserError, match=f"other.onnx does not fit the model {model}: .*{named}"):
        fit_to_models(load_settings({"gaze_yolo.model": model, "fusion.fusion": fusion}))


def test_a_fusion_node_by_itself_refuses_a_class_that_it_does_not_know(tmp_path):
    fusion = Fusion(replace(SETTINGS.fusion, fusion=fusion_file(tmp_path / "f.onnx")))
    with pytest.raises(UserError, match=r"f\.onnx does not fit .*trowel"):
        fusion.step(ScoredObjects(info(0), (SceneObject(0, "trowel", (0, 0, 9, 9)),), True))


@pytest.mark.parametrize(("held", "committed"), [(True, {7}), (False, set())])
def test_a_network_that_always_wants_a_cup_commits_only_under_held_gaze(tmp_path, held, committed):
    path = fusion_file(tmp_path / "f.onnx", bias=2, classes=("cup", "can"))
    fusion = Fusion(replace(SETTINGS.fusion, fusion=path))
    twin = SceneObject(3, "cup", (0, 0, 9, 9))
    cups = twin, SceneObject(7, "cup", (20, 0, 29, 9), view=1, grasp=1, held=held)
    intentions = [fusion.step(ScoredObjects(info(n / 30), cups, True)) for n in range(120)]
    assert {(item.object_id, item.action) for item in intentions} == {(7, Action.GRASP)}
    assert {item.object_id for item in intentions if item.committed} == committed
    assert not any(item.committed for item in intentions if item.time < SETTINGS.fusion.commit_s)
    assert fusion.step(ScoredObjects(info(4.5), (twin,), True)).action is Action.NONE


def test_the_fusion_window_spans_the_same_time_at_half_the_frame_rate():
    window = ScoreWindow(("cup", "can"))
    for frame in range(6):
        steps = window.add(frame / 15, [SceneObject(0, "can", (0, 0, 9, 9), frame / 5, 0.25)])
    np.testing.assert_allclose(steps[0], [0, 0.45, 0, 0.15, 0.4], atol=1e-6)
    np.testing.assert_allclose(steps[4], [0, 0.75, 0, 0.25, 0], atol=1e-6)
