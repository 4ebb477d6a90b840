"""The graph, one process a node, as `girsdf bringup` runs it."""

import sys
from pathlib import Path, PurePosixPath
from typing import Any

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from girsdf_ros.core.config.loading import spec_of
from girsdf_ros.core.config.options import OPTIONS, overrides_from
from girsdf_ros.core.config.settings import BOOLEANS
from girsdf_ros.core.errors import UserError, check_choice
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.core.processes.interruption import END_WITH_PARENT
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.bringup.restarts import ProcessRun
from girsdf_ros.nodes.graph import NODES_HELP, SHARE_VIDEO_HELP

GENERAL_ARGUMENTS = {
    "config": "A YAML file of parameters that differ from the defaults",
    "profile": "A wearer's profile, from `girsdf calibrate`",
    "nodes": NODES_HELP,
    "share_video": SHARE_VIDEO_HELP,
    "namespace": "The ROS namespace of every node and topic",
    "use_sim_time": "Follow /clock, as `ros2 bag play --clock` publishes it",
}


def generate_launch_description() -> LaunchDescription:
    descriptions = {name: spec_of(parameter).description for name, parameter in OPTIONS.items()}
    # Empty means not given, so that the configuration file's value applies.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in (descriptions | GENERAL_ARGUMENTS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: value for name, value in context.launch_configurations.items() if value != ""}
    if is_launched_by_name():
        # Launch would ignore a misspelt source, and the graph would go looking for glasses.
        for name in (argument.partition(":=")[0] for argument in context.argv):
            check_choice("A launch argument", name, [*OPTIONS, *GENERAL_ARGUMENTS])
    use_sim_time, share_video = is_set("use_sim_time", given), is_set("share_video", given)
    # A launch file that includes this one may have pushed a namespace around it.
    namespace = str(PurePosixPath("/", given.get("ros_namespace", ""), given.get("namespace", "")))
    options = {name: given.get(name) for name in OPTIONS}
    overrides, here = overrides_from(options, [], given.get("profile")), given.get("nodes", "")
    config = expanded(given["config"]) if "config" in given else None
    plan = plan_graph(overrides, config, use_sim_time, here, namespace, share_video)
    environment = plan.environment()
    runs = [ProcessRun({name: values}) for name, values in plan.parameters.items()]
    return [process(run, namespace, environment) for run in runs]


def is_set(name: str, given: dict[str, str]) -> bool:
    value = given.get(name, "0").lower()
    check_choice(name, value, truths := BOOLEANS | {"1": True, "0": False})
    return truths[value]


def is_launched_by_name() -> bool:
    """False if another launch file includes this one, and the command line holds its arguments."""
    return "girsdf" in sys.argv or Path(__file__).resolve() in (Path(a).resolve() for a in sys.argv)


def process(run: ProcessRun, namespace: str, environment: dict[str, str]) -> Node:
    def on_exit(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        # Launch's `respawn` would restart after a user's mistake too, and cannot set RESTARTED.
        if next_run := run.next_run(event.returncode):
            return [LogInfo(msg=next_run.restart_reason), process(next_run, namespace, environment)]
        if event.returncode != 0:
            # Only an exception makes `ros2 launch` itself end with a non-zero status.
            raise UserError(f"{run.name} failed; its own message is above.")
        return [Shutdown(reason=f"{run.name} ended")]

    values = run.parameters[run.name]
    return Node(
        package="girsdf",
        executable=run.name,
        namespace=namespace,
        # Each value is given its type, or launch would read a folder named 2027 as a number.
        parameters=[{k: ParameterValue(v, value_type=type(v)) for k, v in values.items()}],
        # On SIGTERM, `ros2 launch` ends without stopping its processes.
        additional_env={END_WITH_PARENT: "1", **environment, **run.environment},
        output="screen",
        emulate_tty=True,
        on_exit=on_exit,
    )
