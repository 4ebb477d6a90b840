"""A misspelt label is told wherever it stands, and a lab's own labels are left alone."""

import pytest

from girsdf_ros import api
from girsdf_ros.core.config.profile import write_profile
from girsdf_ros.core.errors import UserError, warn_once
from girsdf_ros.core.records import Action, SceneObject
from girsdf_ros.lab.conversion import write_bag
from girsdf_ros.lab.dataset.cases import read_cases
from girsdf_ros.lab.labelling.prompts import Prompt, join
from girsdf_ros.lab.labelling.protocol import read_protocol
from girsdf_ros.lab.training.selection import class_names
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.sources.recordings import open_recording
from test.graph import girsdf
from test.scenes import CUP, write_table_recording
from test.stages.test_detectors import ultralytics

GRASPABLE = "manipulator.graspable"


@pytest.fixture(autouse=True)
def _nothing_said_yet():
    warn_once.cache_clear()


@pytest.fixture
def start(tmp_path):
    """Checks a graph as bringup and the launch file do. `sizes` are a layout's labels."""

    def start(given, source="pupil", nodes="", sizes=()):
        fixed = {"eye_tracker.source": source, "manipulator.arm": "sim", "manipulator.graph_id": 1}
        if sizes:
            lines = [f"  {label}: {{shape: block, size: [0.1, 0.1, 0.1]}}" for label in sizes]
            (tmp_path / "table.yaml").write_text("\n".join(["objects:", *lines]))
            fixed["locator.layout"] = tmp_path / "table.yaml"
        return plan_graph(fixed | given, nodes=nodes).parameters

    return start


def table_of(folder, *labels):
    objects = {n: (label, (200, 500, 320, 640)) for n, label in enumerate(labels)}
    return write_table_recording(folder, [(CUP, 1)], objects)


@pytest.mark.parametrize(
    ("source", "nodes"), [("pupil", ""), ("demo", ""), ("topics", ""), ("pupil", "arm")]
)
@pytest.mark.parametrize(
    ("slip", "meant"),
    [("botle", "bottle"), ("cpu", "cup"), ("Apples", "apple"), ("sportsball", "sports ball")],
)
def test_a_misspelt_graspable_label_is_refused(start, source, nodes, slip, meant):
    with pytest.raises(UserError, match=rf"graspable names '{slip.lower()}'.*mean {meant}\?"):
        start({GRASPABLE: f"banana, {slip}"}, source, nodes)


@pytest.mark.parametrize("label", ["mug", "cop", "cup bottle", "cup; bottle"])
def test_a_graspable_label_that_can_never_be_found_is_refused(start, label):
    with pytest.raises(UserError, match=f"{label!r}, which detr-r50 does not know"):
        start({GRASPABLE: label})


@pytest.mark.parametrize("given", [{}, {GRASPABLE: "Sports_Ball, bowl, can"}])
def test_good_labels_pass_in_silence(start, caplog, given):
    assert "manipulator" in start(given, sizes=["cup", "Cell_Phone"])
    assert not caplog.text


def test_a_detectors_own_labels_count_however_like_ours(start, tmp_path, caplog):
    own = {"gaze_yolo.detector": ultralytics(tmp_path / "m.onnx", ("cane", "beaker"))}
    started = start(own | {GRASPABLE: "cane, beaker"}, sizes=["beaker"])
    assert started["manipulator"]["graspable"] == "cane, beaker"
    assert not caplog.text
    with pytest.raises(UserError, match=r"Did you mean beaker\?"):
        start(own | {GRASPABLE: "beakr"})


def test_a_trained_models_classes_are_the_ones_that_count(start):
    with pytest.raises(UserError, match=r"gaze-yolo-demo does not know. Did you mean bottle\?"):
        start({"gaze_yolo.model": "gaze-yolo-demo", GRASPABLE: "botle"})


@pytest.mark.parametrize("elsewhere", ["gaze_yolo.detector", "gaze_yolo.model", "locator.layout"])
def test_a_machine_without_the_file_leaves_the_check_to_the_one_with_it(start, elsewhere):
    started = start({elsewhere: "not-here", GRASPABLE: "cane"}, nodes="arm")
    assert started["manipulator"]["graspable"] == "cane"


@pytest.mark.parametrize("as_bag", [False, True])
def test_without_video_a_recordings_own_labels_count(start, tmp_path, caplog, as_bag):
    source = table_of(tmp_path / "table", "cane", "beaker")
    if as_bag:
        recording = open_recording(source)
        write_bag(recording.frames(), recording.gaze(), source := tmp_path / "bag")
    assert "manipulator" in start({GRASPABLE: "cane, beaker"}, source)
    assert not caplog.text
    for setting in (GRASPABLE, "gaze_yolo.targets"):
        with pytest.raises(UserError, match=rf"{setting} names 'beakr'.*Did you mean beaker\?"):
            start({setting: "beakr"}, source)


@pytest.mark.parametrize(("source", "nodes"), [("topics", ""), ("pupil", "glasses,arm")])
def test_someone_elses_node_may_give_any_label_that_has_a_size(start, source, nodes):
    started = start({GRASPABLE: "bottles"}, source, nodes, sizes=["bottles"])
    assert started["manipulator"]["graspable"] == "bottles"


def test_a_misspelt_size_is_refused(start):
    with pytest.raises(UserError, match=r"table.yaml names 'botle'.*Did you mean bottle\?"):
        start({GRASPABLE: "botle"}, sizes=["botle"])


def test_lists_that_also_serve_another_detector_still_run(start, caplog):
    assert "manipulator" in start({GRASPABLE: "cup, block"}, sizes=["block"])
    assert "'block', which detr-r50 does not know" in caplog.text


@pytest.mark.parametrize(
    ("present", "sizes"),
    [("cup a", ["cup b"]), ("block 1", ["block 2"]), ("pear", ["pear", "pears"])],
)
def test_a_siblings_label_is_no_slip(start, tmp_path, present, sizes):
    assert "locator" in start({}, table_of(tmp_path / "table", present), sizes=sizes)


def test_a_misspelt_threshold_is_refused_where_thresholds_are_read(start, tmp_path):
    write_profile(profile := tmp_path / "p.yaml", "p", {"emd_thresholds": "*=2, botle=3"})
    table, slip = table_of(tmp_path / "table", "bottle"), r"thresholds.*Did you mean bottle\?"
    assert next(api.run(table, profile=profile))
    with pytest.raises(UserError, match=slip):
        api.run(table, profile=profile, model="gazeemd")
    with pytest.raises(UserError, match=slip):
        start({"gaze_yolo.model": "gazeemd", "gaze_yolo.emd_thresholds": "botle=3"})


def test_a_misspelt_target_is_refused_from_python_and_in_an_evaluation(tmp_path):
    table = table_of(tmp_path / "table", "bottle")
    for source in (table, "demo"):
        with pytest.raises(UserError, match=r"Did you mean bottle\?"):
            next(api.run(source, model="gaze-yolo-demo", targets="botle"))
    result = girsdf("evaluate", table, "--targets", "botle", "--out", tmp_path / "out")
    assert result.returncode == 1
    assert "Did you mean bottle?" in result.stderr


def test_a_protocols_slip_is_told_before_recording_and_again_at_labelling(tmp_path, caplog):
    (path := tmp_path / "protocol.yaml").write_text("objects: [botle, beaker, red cup]")
    assert read_protocol(path).objects == ("botle", "beaker", "red cup")
    (said,) = caplog.messages
    assert said.endswith("Did you mean bottle?")
    scenes = [(0.0, (SceneObject(1, "bottle", (0, 0, 9, 9)),))]
    _, (problem,) = join([Prompt(0.0, 1.0, "botle", Action.GRASP)], [], scenes)
    assert problem.endswith("Did you mean bottle?")


def test_a_class_that_is_a_slip_for_a_commoner_one_is_told_in_training(tmp_path, caplog):
    table = table_of(tmp_path, "bottle", "botle", "bottle", "cup a", "cup b")
    (table / "trials.csv").write_text("start,end,object_id,action\n0,0.9,0,grasp\n")
    assert len(class_names(read_cases([open_recording(table)]))) == 4
    (said,) = caplog.messages
    assert "'botle'" in said
    assert said.endswith("Did you mean bottle?")
