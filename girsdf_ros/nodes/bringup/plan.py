"""Works out and checks what a launcher is to run, before any node starts."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from girsdf_ros.arm.label_checks import check_arm_labels
from girsdf_ros.core.config.loading import load_settings, owners
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.label_checks import Vocabulary, check_scoring_labels
from girsdf_ros.intention.model_card import BUNDLED
from girsdf_ros.intention.model_settings import fit_to_models
from girsdf_ros.nodes import graph
from girsdf_ros.nodes.dds.claims import CLAIM, Claim
from girsdf_ros.nodes.dds.isolation import SHARED_TOPICS

if TYPE_CHECKING:
    from girsdf_ros.sources.recordings import Recording


@dataclass(frozen=True)
class GraphPlan:
    parameters: dict[str, dict[str, object]]
    """The ROS parameters of each node that this machine runs."""
    shared_topics: list[str]

    def environment(self) -> dict[str, str]:
        """A new claim, and the shared topics. A launcher gives all its processes the same one."""
        return {CLAIM: Claim.new(self.parameters).text, SHARED_TOPICS: " ".join(self.shared_topics)}


def plan_graph(
    overrides: Mapping[str, object],
    config: Path | None = None,
    use_sim_time: bool = False,
    nodes: str = "",
    namespace: str = "",
    share_video: bool = False,
) -> GraphPlan:
    settings = load_settings({"eye_tracker.wait_for_graph": True, **overrides}, config, namespace)
    here, elsewhere = graph.placement(settings, nodes)
    settings = _fit_to_models(settings, here)
    _check_files(settings, here)
    recording = None
    if "eye_tracker" in here and graph.is_recording(settings.eye_tracker.source):
        from girsdf_ros.sources.recordings import open_recording

        recording = open_recording(settings.eye_tracker.source)
    _check_labels(settings, here, recording)

    # The arm's machine may be off, and intentions should flow all the same.
    awaited = {*here, *elsewhere.difference(graph.ROLES["arm"])}
    derived: dict[str, object] = {
        **dict.fromkeys(owners("graph_id"), _graph_id(settings, here, elsewhere)),
        "eye_tracker.awaited": " ".join(node for node in graph.NODE_INPUTS if node in awaited),
        "arm_server.description": settings.manipulator.arm,
        "locator.gaze_error_deg": settings.marker_error_deg,
    }
    defaults = load_settings()
    for name in ("eye_tracker.awaited", "arm_server.description"):
        if attrgetter(name)(settings) not in (attrgetter(name)(defaults), derived[name]):
            raise UserError(f"{name} follows from --arm and --nodes here; leave it out.")
    if elsewhere & graph.IMAGE_READERS:
        derived["eye_tracker.compress"] = True
    if "gaze_yolo" in here and recording and recording.lacks_video:
        # It needs no detector, and so no download.
        derived["gaze_yolo.preload"] = False
    parameters = {n: asdict(getattr(settings, n)) | {"use_sim_time": use_sim_time} for n in here}
    for name, value in derived.items():
        node, _, parameter = name.partition(".")
        parameters.get(node, {})[parameter] = value
    return GraphPlan(parameters, graph.shared_topics(settings, nodes, share_video))


def _fit_to_models(settings: Settings, here: list[str]) -> Settings:
    """Skipped if the model is only on another machine, whose gaze_yolo refuses a wrong input."""
    if "fusion" not in here:
        settings = replace(settings, fusion=replace(settings.fusion, fusion="none"))
    model = settings.gaze_yolo.model
    needed = "gaze_yolo" in here or settings.fusion.fusion not in FUSERS
    at_hand = model == BUNDLED or expanded(model).is_file()
    return fit_to_models(settings) if needed or at_hand else settings


def _check_files(settings: Settings, here: list[str]) -> None:
    arm = settings.manipulator.arm
    if arm not in graph.NAMED_ARMS and "arm_server" in here:
        if not (path := expanded(arm)).is_file():
            raise UserError(
                f"--arm {arm} names no file; give {', '.join(graph.NAMED_ARMS)} or an arm's YAML."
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
    # Labels are unknown if topics may carry objects, or if gaze_yolo runs on another machine.
    glasses = settings.eye_tracker.source.partition("://")[0] == "pupil"
    unseen = not (recording or glasses) or "gaze_yolo" not in here
    vocabulary = Vocabulary(settings.gaze_yolo, [recording] if recording else [], unseen)
    check_scoring_labels(vocabulary)
    check_arm_labels(settings, vocabulary)
