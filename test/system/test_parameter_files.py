"""Which sections of a parameter file apply, with rclpy itself as the judge."""

import re
from itertools import permutations

import pytest
import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.nodes.bringup.supervisor import remap_arguments
from girsdf_ros.nodes.graph import namespace_of
from test.graph import girsdf, new_domain

NAMESPACES = ["/", "/lab", "/lab/left", "/labs"]
NAMES = [
    *("/fusion", "/lab/fusion", "lab/fusion", "/lab/left/fusion", "/bench/fusion"),
    *("/**", "**", "/*", "/*/*", "/**/*", "/lab/*", "/lab/**"),
    *("/**/fusion", "/*/fusion", "/lab/**/fusion", "/**/left/*"),
]
DEFAULTS = load_settings()


def section(name, commit_s=5.0):
    return f'"{name}": {{ros__parameters: {{commit_s: {commit_s}}}}}\n'


FILES = [
    *map(section, NAMES),
    *(section(a, 5.0) + section(b, 7.0) for a, b in permutations(["/**", "/lab/fusion", "/*"], 2)),
    section("/**", 3.0) + section("fusion", 1.0),
    section("fusion", 1.0) + section("/**", 3.0),
    section("/**/fusion", 3.0) + section("fusion", 1.0),
    f"lab: {{{section('fusion')}}}",
    f"/lab: {{left: {{{section('fusion')}}}, {section('fusion', 7.0)}}}",
    f"/**: {{{section('fusion')}}}",
    f"/: {{{section('fusion')}}}",
    section("/lab/fusion", 3.0) + section("/**", 4.0) + f"/lab: {{{section('fusion')}}}",
    """/fusion:
  ros__parameters:
    commit_s: 1.0
    qos_overrides: {/parameter_events: {publisher: {depth: 1000}}}
    start_type_description_service: true
    use_sim_time: false
""",
    """/**: {ros__parameters: {commit_s: 1.0, robot_description: arm, log_level: info}}
/**/web_video_server: {ros__parameters: {port: 8080, address: localhost}}
controller_manager: {ros__parameters: {update_rate: 100, gripper: {type: x}}}
/camera/viewer: {ros__parameters: {window_name: left}}
""",
]


@pytest.fixture(scope="module")
def ros_gives():
    """The full name and `commit_s` of a node called fusion that is started with these arguments."""
    context = rclpy.Context()
    options = {"domain_id": new_domain(), "signal_handler_options": SignalHandlerOptions.NO}
    rclpy.init(args=[], context=context, **options)

    def start(*arguments):
        quiet = {"start_parameter_services": False, "enable_rosout": False}
        node = Node("fusion", context=context, cli_args=["--ros-args", *arguments], **quiet)
        commit_s = node.declare_parameter("commit_s", DEFAULTS.fusion.commit_s).value
        name = node.get_fully_qualified_name()
        node.destroy_node()
        return name, commit_s

    yield start
    context.shutdown()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lab.yaml"


@pytest.mark.parametrize("text", FILES)
def test_a_node_gets_what_ros_would_give_it(ros_gives, path, text):
    path.write_text(text)
    for namespace in NAMESPACES:
        _, commit_s = ros_gives("--params-file", str(path), "-r", f"__ns:={namespace}")
        expected = load_settings({"fusion.commit_s": commit_s})
        assert load_settings({}, path, namespace) == expected, namespace


@pytest.mark.parametrize(
    ("namespace", "remaps"),
    [("", []), ("lab/", ["a:=b"]), ("", ["__ns:=/lab"]), ("lab", ["__ns:=/bench", "__ns:=/c"])],
)
def test_the_namespace_is_the_one_that_ros_takes_from_the_options(ros_gives, namespace, remaps):
    name, _ = ros_gives(*remap_arguments(namespace, remaps))
    assert name.removesuffix("fusion").strip("/") == namespace_of(namespace, remaps).strip("/")


@pytest.mark.parametrize("text", [section("fusion"), "fusion: {commit_s: 5}"])
def test_a_bare_name_is_the_default_in_every_namespace(path, text):
    path.write_text(section("/lab/fusion", 7.0) + text)
    assert [load_settings({}, path, name).fusion.commit_s for name in NAMESPACES] == [5, 7, 5, 5]


def test_a_wildcard_reaches_each_node_that_has_the_parameter_until_one_is_overridden(path):
    path.write_text("/**: {stale_s: 0.2}\n/lab/fusion: {stale_s: 0.25}")
    settings = load_settings({}, path, "lab")
    assert (settings.fusion.stale_s, settings.manipulator.stale_s) == (0.25, 0.2)


@pytest.mark.parametrize(("namespace", "confirm"), [("lab", "auto"), ("bench", "never")])
def test_another_namespace_cannot_turn_confirmation_off_and_is_named(path, namespace, confirm):
    path.write_text("/bench/manipulator: {ros__parameters: {confirm: never}}")
    result = girsdf("parameters", "--config", path, "--namespace", namespace)
    assert f"manipulator.confirm = '{confirm}'" in result.stdout
    assert len(re.findall("left out.*/bench/manipulator", result.stderr)) == (namespace == "lab")


@pytest.mark.parametrize("option", [("--namespace", "lab"), ("--remap", "__ns:=/lab")])
def test_bringup_reads_its_own_namespaces_section_and_no_other(path, option):
    path.write_text("/lab/manipulator: {confirm: own}\n/bench/manipulator: {confirm: other}")
    result = girsdf("bringup", "--source", "demo", "--config", path, *option, timeout=60)
    assert "manipulator.confirm cannot be 'own'" in result.stderr
