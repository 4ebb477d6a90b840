import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.errors import UserError, lacks_room
from girsdf_ros.core.processes.interruption import end_with_output


def record(
    out: options.NewBag,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop this long after the first message")
    ] = None,
    namespace: options.Namespace = "",
    remap: Annotated[
        list[str] | None, typer.Option(metavar="FROM:=TO", help="As given to the graph")
    ] = None,
    protocol: Annotated[
        Path | None, typer.Option(help="A YAML file of trials to prompt the wearer through")
    ] = None,
    subject: Annotated[str, typer.Option(help="With --protocol, a code for the wearer")] = "",
) -> None:
    """Record a running graph's inputs and intentions as a rosbag2, until Ctrl-C."""
    from girsdf_ros.lab.labelling.conductor import Conductor
    from girsdf_ros.nodes.base.node import PATIENCE_S
    from girsdf_ros.nodes.base.session import RosSession
    from girsdf_ros.nodes.bringup.supervisor import remap_arguments
    from girsdf_ros.nodes.clients.recorder import Recorder
    from girsdf_ros.sources.bags.writer import BagWriter, describe

    if duration is not None and not 0 < duration < threading.TIMEOUT_MAX:
        raise UserError(f"--duration is {duration:g}; give a number of seconds above zero.")
    arguments = ["--ros-args", *remap_arguments(namespace, remap or ())]
    if (protocol and duration) or (subject and not protocol):
        raise UserError("Give --protocol with --subject, and without --duration.")
    conductor = Conductor(protocol, subject, out) if protocol else None
    bag, recorder = conductor.bag if conductor else BagWriter(out), None
    try:
        with bag, suppress(KeyboardInterrupt), RosSession(arguments) as session:
            recorder = session.add(Recorder(bag))
            typer.echo(f"Recording to {out}; Ctrl-C ends it.")
            end_with_output()
            give_up = time.monotonic() + PATIENCE_S
            while not bag.counts and time.monotonic() < give_up:
                session.spin(0.02)
            if conductor:
                conductor.conduct(session.spin)
            else:
                session.spin(duration)
    except OSError as error:
        if lacks_room(error) and bag.counts:
            raise UserError(f"The disk is full; {out} keeps what was recorded before.") from error
        raise
    finally:
        if bag.created and not bag.counts:
            shutil.rmtree(out)
    if not recorder or not bag.counts:
        raise UserError(
            "Nothing arrived, so no bag was kept. Start the graph, and check --namespace and "
            "ROS_DOMAIN_ID."
        )
    typer.echo(f"{out}: {describe(bag.counts)}")
    if conductor:
        typer.echo(conductor.summary())
    if losses := recorder.losses():
        typer.echo(f"Lost on the way: {describe(losses)}", err=True)
