"""The one description of the graph, which the launch file and `girsdf bringup` both read."""

import difflib
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from girsdf_ros.core import topics
from girsdf_ros.core.config.loading import load_settings, owners
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import expanded

if TYPE_CHECKING:
    from girsdf_ros.sources.recordings import Recording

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
"""Each node is the class `NODE` of girsdf_ros/nodes/<name>.py."""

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


def node_parameters(
    overrides: Mapping[str, object],
    config: Path | None,
    use_sim_time: bool,
    nodes: str = "",
    namespace: str = "",
) -> dict[str, dict[str, object]]:
    """The ROS parameters of each node that this machine runs, checked before any of them starts."""
    settings = load_settings({"eye_tracker.wait_for_graph": True, **overrides}, config, namespace)
    everywhere = _graph(settings)
    here = _chosen(nodes, everywhere)
    elsewhere = set(everywhere).difference(here)
    settings = _fit_to_models(settings, here)
    _check_files(settings, here)
    recording = _recording(settings.eye_tracker.source) if "eye_tracker" in here else None
    _check_labels(settings, here, recording)

    # The arm's machine may be off, and intentions should flow all the same.
    awaited = [node for node in everywhere if node in here or node not in ROLES["arm"]]
    derived: dict[str, object] = {
        **dict.fromkeys(owners("graph_id"), _graph_id(settings, here, elsewhere)),
        "eye_tracker.awaited": " ".join(awaited),
        "arm_server.description": settings.manipulator.arm,
        "locator.gaze_error_deg": max(attrgetter(*owners("gaze_error_deg"))(settings)),
    }
    defaults = load_settings()
    for name in ("eye_tracker.awaited", "arm_server.description"):
        if attrgetter(name)(settings) not in (attrgetter(name)(defaults), derived[name]):
            raise UserError(f"{name} follows from --arm and --nodes here; leave it out.")
    if elsewhere & IMAGE_READERS:
        derived["eye_tracker.compress"] = True
    if "gaze_yolo" in here and recording and recording.lacks_video:
        # It needs no detector, and so no download.
        derived["gaze_yolo.preload"] = False
    parameters = {node: asdict(getattr(settings, node)) for node in here}
    for name, value in derived.items():
        node, _, parameter = name.partition(".")
        parameters.get(node, {})[parameter] = value
    return {node: {**values, "use_sim_time": use_sim_time} for node, values in parameters.items()}


def shared_topics(settings: Settings, nodes: str, share_video: bool) -> list[str]:
    """The picture and gaze topics that other machines may read: those that their nodes need."""
    if share_video:
        return [ALL_TOPICS]
    everywhere = _graph(settings)
    elsewhere = set(everywhere).difference(_chosen(nodes, everywhere))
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
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise UserError(f"There is no role or node {name}; did you mean {nearest}?")
        if name in NODE_INPUTS and name not in everywhere:
            option = {"viewer": "--view", "sim_arm": "--arm sim"}.get(name, "an --arm that uses it")
            raise UserError(f"This graph has no {name}; give {option}, on every machine.")
        chosen.update(ROLES.get(name, [name]))
    return [node for node in everywhere if node in chosen]


def _fit_to_models(settings: Settings, here: list[str]) -> Settings:
    """Without a model's file, its settings are unknown here; gaze_yolo refuses a wrong input."""
    # Imported here, as below, since they load NumPy and every command's --help reads this module.
    from girsdf_ros.intention.fusion.fusers import FUSERS
    from girsdf_ros.intention.model_card import BUNDLED
    from girsdf_ros.intention.model_settings import fit_to_models

    if "fusion" not in here:
        settings = replace(settings, fusion=replace(settings.fusion, fusion="none"))
    model = settings.gaze_yolo.model
    needed = "gaze_yolo" in here or settings.fusion.fusion not in FUSERS
    at_hand = model == BUNDLED or expanded(model).is_file()
    return fit_to_models(settings) if needed or at_hand else settings


def _check_files(settings: Settings, here: list[str]) -> None:
    arm = settings.manipulator.arm
    if arm not in NAMED_ARMS and "arm_server" in here:
        if not (path := expanded(arm)).is_file():
            raise UserError(
                f"--arm {arm} names no file; give {', '.join(NAMED_ARMS)} or an arm's YAML."
            )
        from girsdf_ros.arm.server.description import read_arm

        read_arm(path)
    if "locator" in here:
        from girsdf_ros.arm.locator.layout import load_layout

        load_layout(settings.locator.layout)


def _graph_id(settings: Settings, here: list[str], elsewhere: set[str]) -> str:
    holders = {name.partition(".")[0] for name in owners("graph_id")}
    given = {str(getattr(settings, node).graph_id) for node in holders} - {""}
    if len(given) > 1:
        raise UserError(f"The nodes have the graph ids {' and '.join(sorted(given))}; keep one.")
    split = not holders.isdisjoint(here) and not holders.isdisjoint(elsewhere)
    if split and not given and settings.manipulator.arm != "none":
        raise UserError(
            "The arm obeys only glasses with its own graph id, and they are on different "
            "machines; give the same --graph-id NAME on each."
        )
    return given.pop() if given else secrets.token_hex(8)


def _check_labels(settings: Settings, here: list[str], recording: "Recording | None") -> None:
    from girsdf_ros.arm.label_checks import check_arm_labels
    from girsdf_ros.intention.label_checks import Vocabulary, check_scoring_labels

    # Topics may carry objects in place of video, and a gaze_yolo elsewhere may be the user's own.
    glasses = settings.eye_tracker.source.partition("://")[0] == "pupil"
    unseen = not (recording or glasses) or "gaze_yolo" not in here
    vocabulary = Vocabulary(settings.gaze_yolo, [recording] if recording else [], unseen)
    check_scoring_labels(vocabulary)
    check_arm_labels(settings, vocabulary)


def _recording(source: str) -> "Recording | None":
    if not is_recording(source):
        return None
    from girsdf_ros.sources.recordings import open_recording

    return open_recording(source)
