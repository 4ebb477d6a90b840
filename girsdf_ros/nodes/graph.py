"""The graph: its nodes, what each reads, and which of them run on which machine."""

from collections.abc import Sequence

from girsdf_ros.core import topics
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError, did_you_mean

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
"""A node's name gives its file and class: gaze_map is `GazeMapNode` in nodes/gaze_map.py."""

ROLES = {
    # Each reader of an image costs a copy on the network, so only gaze_yolo's has to cross it.
    "glasses": ("eye_tracker", "gaze_alignment", "locator"),
    "inference": ("gaze_map", "gaze_yolo", "fusion", "viewer"),
    "arm": ("manipulator", "arm_server", "sim_arm"),
}
NODES_HELP = f"What this machine runs, with commas: {', '.join(ROLES)} or nodes' names; else all"
SHARE_VIDEO_HELP = "Let any machine on the network subscribe to all pictures and gaze"
ALL_TOPICS = "all"
OPTIONAL_INPUTS = {
    "locator": (topics.OTHER_OBJECTS,),
    "viewer": (topics.SCENE, topics.GAZE_MAP, topics.OBJECTS),
}
"""Topics that nodes also read. Unlike for `NODE_INPUTS`, no source waits for these subscribers."""
IMAGE_READERS = {"gaze_alignment", "gaze_yolo", "locator", "viewer"}
NAMED_ARMS = ("none", "sim", "external")


def namespace_of(namespace: str, remaps: Sequence[str]) -> str:
    """The nodes' real namespace. ROS obeys the first `__ns` rule, and --namespace comes last."""
    rules = (remap.partition(":=") for remap in remaps)
    return next((value for name, _, value in rules if name == "__ns"), namespace)


def is_recording(source: str) -> bool:
    return source.partition("://")[0] not in ("pupil", "topics")


def placement(settings: Settings, nodes: str) -> tuple[list[str], set[str]]:
    """The nodes that run on this machine, given its --nodes, and those that run on others."""
    everywhere = _graph(settings)
    here = _chosen(nodes, everywhere)
    return here, set(everywhere).difference(here)


def shared_topics(settings: Settings, nodes: str, share_video: bool) -> list[str]:
    """The picture and gaze topics that other machines may read: those that their nodes need."""
    if share_video:
        return [ALL_TOPICS]
    _, elsewhere = placement(settings, nodes)
    inputs = (NODE_INPUTS[node] + OPTIONAL_INPUTS.get(node, ()) for node in elsewhere)
    return sorted(set().union(*inputs))


def _graph(settings: Settings) -> list[str]:
    """The nodes that run on any machine."""
    arm = settings.manipulator.arm
    needed = {
        "locator": arm != "none",
        "arm_server": arm not in ("none", "external"),
        "sim_arm": arm == "sim",
        "viewer": settings.viewer.view,
    }
    return [node for node in NODE_INPUTS if needed.get(node, True)]


def _chosen(nodes: str, everywhere: list[str]) -> list[str]:
    chosen: set[str] = set()
    for name in nodes.replace(",", " ").split() or ROLES:
        if name not in (known := [*ROLES, *NODE_INPUTS]):
            hint = did_you_mean(name, known, cutoff=0)
            raise UserError(f"There is no role or node {name}.{hint}")
        if name in NODE_INPUTS and name not in everywhere:
            option = {"viewer": "--view", "sim_arm": "--arm sim"}.get(name, "an --arm that uses it")
            raise UserError(f"This graph has no {name}; give {option}, on every machine.")
        chosen.update(ROLES.get(name, [name]))
    return [node for node in everywhere if node in chosen]
