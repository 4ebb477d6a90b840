from typing import Annotated, Literal

import typer

from girsdf_ros.common import topics
from girsdf_ros.common.errors import UserError

SERVICES = {"enable": topics.ENABLE, "stop": topics.STOP, "reset": topics.RESET}
PATIENCE_S = 8.0


def arm(
    command: Annotated[Literal["enable", "stop", "reset"], typer.Argument(help="What to do")],
    namespace: Annotated[str, typer.Option(help="The ROS namespace of the graph")] = "",
) -> None:
    """Enable a running graph's arm, stop it, or reset a stop."""
    from girsdf_ros.ros.operator import Operator
    from girsdf_ros.ros.session import RosSession
    from girsdf_ros.supervisor import remap_arguments

    with RosSession(["--ros-args", *remap_arguments(namespace, ())]) as session:
        operator = session.add(Operator(SERVICES[command]))
        service = operator.resolve_service_name(SERVICES[command])
        session.spin(PATIENCE_S)
    if operator.answer is None:
        raise UserError(
            f"No answer from {service}; start the graph with --arm, and check --namespace and "
            "ROS_DOMAIN_ID."
        )
    if not operator.answer.success:
        raise UserError(operator.answer.message)
    typer.echo(operator.answer.message)
