import pytest
from girsdf import msg

from girsdf_ros.core.config.options import overrides_from
from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.graph import NODE_INPUTS, ROLES
from test.graph import GIRSDF, collect, new_domain, ros_node, running, wait_until
from test.scenes import BOTTLE, CUP, commits, write_table_recording


def host(nodes, *assignments, source="demo", **options):
    overrides = overrides_from({"source": source, **options}, list(assignments))
    return plan_graph(overrides, nodes=nodes).parameters


def test_the_three_roles_make_the_whole_graph_with_one_id():
    hosts = [host(role, arm="sim", view=True, graph_id="lab") for role in ROLES]
    assert sorted(node for each in hosts for node in each) == sorted(NODE_INPUTS)
    assert {p["graph_id"] for each in hosts for p in each.values() if "graph_id" in p} == {"lab"}
    assert "manipulator" not in hosts[0]["eye_tracker"]["awaited"]
    assert "gaze_yolo" in hosts[0]["eye_tracker"]["awaited"]


def test_roles_and_names_mix_and_a_role_holds_only_what_the_graph_needs():
    assert list(host("fusion, glasses")) == ["eye_tracker", "gaze_alignment", "fusion"]


@pytest.mark.parametrize(
    ("nodes", "compress"), [("", False), ("glasses,inference", False), ("glasses", True)]
)
def test_images_are_compressed_when_a_reader_is_on_another_machine(nodes, compress):
    assert host(nodes)["eye_tracker"]["compress"] is compress


@pytest.mark.parametrize("nodes", ["glasses", "arm", "glasses,inference,manipulator"])
def test_an_arm_apart_from_the_glasses_needs_a_graph_id(nodes):
    with pytest.raises(UserError, match="--graph-id"):
        host(nodes, arm="sim")


def test_no_graph_id_is_needed_without_an_arm_or_beside_the_glasses():
    assert host("arm")
    assert host("inference", arm="sim")
    both = host("glasses,arm", arm="sim")
    assert both["eye_tracker"]["graph_id"] == both["arm_server"]["graph_id"] != ""


def test_a_machine_needs_only_the_files_of_its_own_nodes():
    absent = {"model": "none.onnx", "fusion": "lstm.onnx", "arm": "ur5.yaml", "graph_id": "lab"}
    assert host("glasses", **absent)
    assert host("inference", "locator.layout=none.yaml", source="nowhere", arm="ur5.yaml")
    for role, cause in {"inference": "none.onnx", "arm": "ur5.yaml"}.items():
        with pytest.raises(UserError, match=cause):
            host(role, **absent)


def test_a_model_that_is_at_hand_sets_up_the_glasses_too():
    split = host("glasses", model="gaze-yolo-demo")["eye_tracker"]
    whole = host("", model="gaze-yolo-demo")["eye_tracker"]
    assert (split["image_size"], split["zoom"]) == (whole["image_size"], 1.0)


@pytest.mark.parametrize(
    ("nodes", "assignments", "remedy"),
    [
        ("glases", [], "Did you mean glasses"),
        ("viewer", [], "give --view"),
        ("", ["manipulator.arm=simm"], "none, sim, external or"),
        ("", [f"manipulator.arm={__file__}"], "arm description"),
        ("", ["manipulator.arm=sim", "locator.layout=nowhere.yaml"], "nowhere.yaml"),
        ("", ["eye_tracker.graph_id=a", "manipulator.graph_id=b"], "a and b"),
        ("", ["arm_server.description=ur5.yaml"], "follows from --arm"),
    ],
)
def test_a_mistake_is_refused_before_any_node_starts(nodes, assignments, remedy):
    with pytest.raises(UserError, match=remedy):
        host(nodes, *assignments)


@pytest.mark.slow
def test_two_wearers_in_two_namespaces_do_not_mix(tmp_path):
    domain = new_domain()

    def wearer(name, point):
        source = write_table_recording(tmp_path / name, [(point, 4)])
        options = ["--source", source, "--loop", "--single-process", "--namespace", name]
        return running([*GIRSDF, "bringup", *options], domain, tmp_path / f"{name}.log")

    with ros_node(domain) as node, wearer("left", CUP), wearer("right", BOTTLE):
        heard = [collect(node, msg.Intention, f"{name}/intention") for name in ("left", "right")]
        wait_until(lambda: all(any(each.committed for each in half) for half in heard))
        topics = {name for name, _ in node.get_topic_names_and_types()}
    for half, label in zip(heard, ("cup", "bottle"), strict=True):
        assert {each.label for each in half} <= {"", label}
        assert commits(map(messages.intention_from, half)) == [label]
    shared = {topic for topic in topics if not topic.startswith(("/left/", "/right/"))}
    assert shared <= {"/rosout", "/parameter_events", "/diagnostics"}
