import os
from pathlib import Path
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.common.errors import UserError
from girsdf_ros.common.progress import with_progress
from girsdf_ros.graph import node_parameters


def demo(
    context: typer.Context,
    video: Annotated[Path, typer.Option(help="Where to leave the video")] = Path("girsdf-demo.mp4"),
    model: options.Model = None,
    detector: options.Detector = None,
    device: options.Device = None,
    fusion: options.Fusion = None,
    arm: options.Arm = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Run the graph on the bundled, simulated recording, and draw what it decided."""
    # Neither another machine nor an arm stack on this one should hear a made-up wearer.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    namespace = f"girsdf_demo_{os.getpid()}"

    from girsdf_ros.eye_tracker.recordings import open_recording
    from girsdf_ros.ros.session import RosSession
    from girsdf_ros.ros.spectator import Spectator
    from girsdf_ros.supervisor import run_graph
    from girsdf_ros.viewer.annotated_video import annotated_video

    overrides = options.overrides(context) | {
        "eye_tracker.source": "demo",
        "eye_tracker.loop": False,
    }
    parameters = node_parameters(overrides, config, use_sim_time=False)
    with annotated_video(video) as add_frame:
        typer.echo("A simulated wearer looks over a table, then wants one object.")
        with run_graph(parameters, namespace=namespace) as graph, RosSession() as session:
            spectator = session.add(Spectator(namespace, typer.echo))
            while (status := graph.status()) is None:
                session.spin(0.1)
        if status:
            raise typer.Exit(status)
        if not (decisions := spectator.decisions()):
            raise UserError("The graph published no intention; check that DDS works on loopback.")

        recording = open_recording("demo")
        decision = next(iter(decisions.values()))
        for frame in with_progress(recording.frames(), "Drawing", recording.frame_count):
            # Where the graph skipped a frame, its last decision stood.
            decision = decisions.get(frame.time, decision)
            add_frame(frame, *decision)
    typer.echo(f"The annotated video is {video}")
