from contextlib import suppress
from typing import Annotated

import typer

from girsdf_ros.cli import options
from girsdf_ros.nodes.graph import NODES_HELP, SHARE_VIDEO_HELP, namespace_of


def bringup(
    context: typer.Context,
    source: options.Source = None,
    loop: options.Loop = None,
    transport: options.Transport = None,
    scene_camera: options.SceneCamera = None,
    live: options.Live = None,
    model: options.Model = None,
    detector: options.Detector = None,
    device: options.Device = None,
    targets: options.Targets = None,
    fusion: options.Fusion = None,
    arm: options.Arm = None,
    view: options.View = None,
    nodes: Annotated[str, typer.Option(help=NODES_HELP)] = "",
    share_video: Annotated[bool, typer.Option("--share-video", help=SHARE_VIDEO_HELP)] = False,
    graph_id: options.GraphId = None,
    config: options.Config = None,
    profile: options.Profile = None,
    assignments: options.Set = None,
    namespace: options.Namespace = "",
    remap: Annotated[
        list[str] | None, typer.Option(metavar="FROM:=TO", help="Give a topic another name")
    ] = None,
    use_sim_time: Annotated[bool, typer.Option("--use-sim-time", help="Follow /clock")] = False,
    single_process: Annotated[
        bool, typer.Option("--single-process", help="Run all the nodes in one process")
    ] = False,
) -> None:
    """Run the graph, until its recording ends or Ctrl-C."""
    from girsdf_ros.nodes.bringup.plan import plan_graph
    from girsdf_ros.nodes.bringup.supervisor import run_graph

    overrides, namespace = options.overrides(context), namespace_of(namespace, remap or ())
    plan = plan_graph(overrides, config, use_sim_time, nodes, namespace, share_video)
    with (
        suppress(KeyboardInterrupt),
        run_graph(plan, single_process, namespace, remap or ()) as graph,
    ):
        raise typer.Exit(graph.wait())
