"""The one description of the graph, which the launch file and `girsdf bringup` both read."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from girsdf_ros.common import topics
from girsdf_ros.common.configuration import load_settings, owners
from girsdf_ros.common.errors import UserError
from girsdf_ros.common.profile import read_profile
from girsdf_ros.common.settings import Settings

NODE_INPUTS: dict[str, tuple[str, ...]] = {
    "eye_tracker": (),
    "gaze_alignment": (topics.SCENE,),
    "gaze_map": (topics.ALIGNED_GAZE,),
    "gaze_yolo": (topics.SCENE, topics.GAZE_MAP),
    "fusion": (topics.OBJECTS,),
    "locator": (topics.TAG_VIEW, topics.ALIGNED_GAZE, topics.OBJECTS),
    "manipulator": (topics.INTENTION,),
    "arm_server": (topics.HEARTBEAT,),
    "sim_arm": ("sim/joint_trajectory_controller/joint_trajectory",),
    "viewer": (),
}
"""Each node is the class `NODE` of girsdf_ros/<name>/node.py."""

OPTIONS = {
    name: owners(name)[0]
    for name in (
        "source",
        "loop",
        "transport",
        "scene_camera",
        "live",
        "model",
        "detector",
        "device",
        "targets",
        "fusion",
        "arm",
        "view",
    )
}
"""The parameters that have a command-line option and a launch argument of their own."""


def overrides_from(
    options: Mapping[str, object], assignments: list[str], profile: str | Path | None = None
) -> dict[str, object]:
    """A wearer's profile, then assignments such as `fusion.commit_s=3`, then the given options."""
    overrides = read_profile(Path(profile).expanduser()) if profile else {}
    for assignment in assignments:
        name, equals, value = assignment.replace(":=", "=", 1).partition("=")
        if not equals:
            raise UserError(f"Write {assignment!r} as NODE.PARAMETER=VALUE.")
        overrides[name.strip()] = value.strip()
    return overrides | {OPTIONS[k]: v for k, v in options.items() if v is not None}


def node_parameters(
    overrides: Mapping[str, object], config: Path | None, use_sim_time: bool
) -> dict[str, dict[str, object]]:
    """Every node's ROS parameters, checked before any of them starts."""
    # Imported here, since it loads NumPy and every command's --help reads this module.
    from girsdf_ros.model_card import fit_to_models

    given = load_settings({"eye_tracker.wait_for_graph": True, **overrides}, config)
    settings = fit_to_models(given)
    source = Path(settings.eye_tracker.source).expanduser()
    if all((source / name).is_file() for name in ("gaze.csv", "objects.csv")) and not any(
        source.glob("*.mp4")
    ):
        # A plain recording without video needs no detector, and so no download.
        settings = replace(settings, gaze_yolo=replace(settings.gaze_yolo, preload=False))
    nodes = _nodes(settings)
    parameters = {node: asdict(getattr(settings, node)) for node in nodes}
    graph_id = settings.eye_tracker.graph_id or secrets.token_hex(8)
    derived = dict.fromkeys(owners("graph_id"), graph_id) | {
        "eye_tracker.awaited": " ".join(nodes),
        "arm_server.description": settings.manipulator.arm,
    }
    for name, value in derived.items():
        node, _, parameter = name.partition(".")
        parameters.get(node, {})[parameter] = value
    return {node: {**values, "use_sim_time": use_sim_time} for node, values in parameters.items()}


def _nodes(settings: Settings) -> list[str]:
    arm = settings.manipulator.arm
    needed = {
        "locator": arm != "none",
        "arm_server": arm not in ("none", "external"),
        "sim_arm": arm == "sim",
        "viewer": settings.viewer.view,
    }
    return [node for node in NODE_INPUTS if needed.get(node, True)]
