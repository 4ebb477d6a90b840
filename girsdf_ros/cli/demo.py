from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.progress import with_progress


def demo(
    context: typer.Context,
    video: Annotated[Path, typer.Option(help="Where to leave the video")] = Path("girsdf-demo.mp4"),
    model: options.Model = None,
    detector: options.Detector = None,
    device: options.Device = None,
    fusion: options.Fusion = None,
    arm: Annotated[str, typer.Option(help="sim or none")] = "sim",
    view: options.View = True,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Run the graph and a simulated arm on the bundled recording, and draw what they did."""
    from girsdf_ros.nodes.base.session import RosSession
    from girsdf_ros.nodes.bringup.plan import plan_graph
    from girsdf_ros.nodes.bringup.supervisor import run_graph
    from girsdf_ros.nodes.clients.spectator import Spectator
    from girsdf_ros.nodes.dds.isolation import keep_on_this_machine
    from girsdf_ros.sources.recordings import open_recording
    from girsdf_ros.view.annotated_video import annotated_video

    namespace = keep_on_this_machine()
    with TemporaryDirectory(prefix="girsdf-") as folder, annotated_video(video) as add_frame:
        poses = Path(folder) / "poses"
        fixed = {"eye_tracker.source": "demo", "eye_tracker.loop": False, "sim_arm.poses": poses}
        # --arm always overrides the config file, so a lab's real arm cannot end up in the demo.
        overrides = {"viewer.port": 0} | options.overrides(context) | fixed
        if overrides["manipulator.arm"] not in ("sim", "none"):
            raise UserError("The demo moves no real arm; give --arm sim or none.")
        plan = plan_graph(overrides, config)
        typer.echo("A simulated wearer looks over a table, then wants one object.")
        with run_graph(plan, namespace=namespace) as graph, RosSession() as session:
            spectator = session.add(Spectator(namespace, typer.echo))
            while (status := graph.status()) is None:
                session.spin(0.1)
        if status:
            raise typer.Exit(status)
        if not (decisions := spectator.decisions()):
            raise UserError("The graph published no intention; run girsdf doctor.")

        film = None
        if "sim_arm" in plan.parameters:
            from girsdf_ros.sim.arm.film import ArmFilm

            film = ArmFilm(poses)
        recording = open_recording("demo")
        decision = next(iter(decisions.values()))
        for frame in with_progress(recording.frames(), "Drawing", recording.frame_count):
            # For a frame that the graph skipped, draw its previous decision.
            decision = decisions.get(frame.time, decision)
            beside = film.picture(decision[2].time, frame.camera.height) if film else None
            add_frame(frame, *decision, beside)
    typer.echo(f"The annotated video is {video}")
