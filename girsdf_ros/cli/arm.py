from typing import Annotated, Literal

import typer

from girsdf_ros.cli import options
from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError

SERVICES = {
    "enable": topics.ENABLE,
    "stop": topics.STOP,
    "reset": topics.RESET,
    "release": topics.RELEASE,
}
ANSWER_TIMEOUT_S = 8.0


def arm(
    command: Annotated[
        Literal["enable", "stop", "reset", "release"], typer.Argument(help="What to do")
    ],
    namespace: options.Namespace = "",
) -> None:
    """Enable a running graph's arm, stop it, reset a stop, or open its fingers.

    Whatever the fingers hold falls when they open, so take hold of it first.
    """
    from girsdf_ros.nodes.base.session import RosSession
    from girsdf_ros.nodes.bringup.supervisor import remap_arguments
    from girsdf_ros.nodes.clients.operator import Operator

    with RosSession(["--ros-args", *remap_arguments(namespace, ())]) as session:
        operator = session.add(Operator(SERVICES[command]))
        service = operator.resolve_service_name(SERVICES[command])
        session.spin(ANSWER_TIMEOUT_S)
    if operator.answer is None:
        own = " With --arm external, your own server must serve it." * (command == "release")
        raise UserError(
            f"No answer from {service}; start the graph with --arm, and check --namespace and "
            f"ROS_DOMAIN_ID.{own}"
        )
    if not operator.answer.success:
        raise UserError(operator.answer.message)
    typer.echo(operator.answer.message)
