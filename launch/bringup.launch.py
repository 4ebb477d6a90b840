"""The graph, one process a node. It ends when any node does, such as at the end of a recording."""

from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from girsdf_ros.common.configuration import spec_of
from girsdf_ros.common.errors import UserError
from girsdf_ros.common.interruption import END_WITH_PARENT
from girsdf_ros.graph import OPTIONS, node_parameters, overrides_from

GENERAL_ARGUMENTS = {
    "config": "A YAML file of parameters that differ from the defaults",
    "profile": "A wearer's profile, from `girsdf calibrate`",
    "namespace": "The ROS namespace of every node and topic",
    "use_sim_time": "Follow /clock, as `ros2 bag play --clock` publishes it",
}


def generate_launch_description() -> LaunchDescription:
    descriptions = {name: spec_of(parameter).description for name, parameter in OPTIONS.items()}
    # Empty means not given, so that the configuration file's value stands.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in (descriptions | GENERAL_ARGUMENTS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: value for name, value in context.launch_configurations.items() if value != ""}
    parameters = node_parameters(
        overrides_from({name: given.get(name) for name in OPTIONS}, [], given.get("profile")),
        config=Path(given["config"]).expanduser() if "config" in given else None,
        use_sim_time=given.get("use_sim_time", "").lower() in ("true", "1"),
    )
    return [
        Node(
            package="girsdf",
            executable=name,
            namespace=given.get("namespace"),
            # With its type, or launch would read a folder named 2027 as a number.
            parameters=[{k: ParameterValue(v, value_type=type(v)) for k, v in values.items()}],
            # On SIGTERM, `ros2 launch` ends without stopping its processes.
            additional_env={END_WITH_PARENT: "1"},
            output="screen",
            emulate_tty=True,
            on_exit=end_the_graph,
        )
        for name, values in parameters.items()
    ]


def end_the_graph(event: Any, context: LaunchContext) -> list[Shutdown]:
    if context.is_shutdown:
        return []
    if event.returncode != 0:
        # Only an exception makes `ros2 launch` itself end with a non-zero status.
        raise UserError(f"{event.process_name} failed; its own message is above.")
    return [Shutdown(reason=f"{event.process_name} ended")]
