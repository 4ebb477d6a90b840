import re
from contextlib import suppress

import pytest

from test.graph import GIRSDF, new_domain, ros_node, running, wait_until
from tools.reference import PAGE, reference

OF_ROS = r"/rosout|/parameter_events|/\w+/(\w*parameter|get_type_description)"


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run python -m tools.reference"


@pytest.mark.slow
def test_the_reference_names_the_topics_and_types_of_a_running_graph(tmp_path):
    contracts = "".join(re.findall(r"```text(.*?)```", reference(), re.S))
    named = set(re.findall(r"[\w/]+", contracts)) | {"diagnostics"}
    # Less the words before a type that are prose: the arm's YAML names those topics.
    typed = dict(re.findall(r"(\S+)(?<!states)(?<!trajectories)\s+\(([A-Z]\w+)\)", contracts))
    assert typed["intention"] == "Intention"
    command = [*GIRSDF, "bringup", "--source", "demo", "--loop", "--model", "gaze-yolo-demo"]
    command += ["--arm", "sim", "--view", "--set", "viewer.port=0", "--single-process"]
    domain, found = new_domain(), {}
    with ros_node(domain) as node, running(command, domain, tmp_path / "log"):

        def has_all():
            for name, kinds in [
                *node.get_topic_names_and_types(),
                *node.get_service_names_and_types(),
            ]:
                if not re.match(OF_ROS, name):
                    name = name.removeprefix("/").partition("/_action/")[0]
                    found.setdefault(name, set()).update(re.split("[/_]", "/".join(kinds)))
            return found.keys() >= typed.keys()

        with suppress(AssertionError):  # What is missing is named below.
            wait_until(has_all, 40)
    assert not typed.keys() - found.keys()
    assert not found.keys() - named
    assert not {name: kind for name, kind in typed.items() if kind not in found[name]}
