"""Every parameter's meaning, unit and range, in one class for each node.

The defaults are in config/girsdf.yaml; `loading.py` puts the two together.
"""

from dataclasses import dataclass, field
from typing import Any

GAZE_HISTORY_S = 2.0
"""Each scene carries the gaze samples of this long before its frame."""
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
GRAPH_ID = "Identifies this graph; give the same on each machine, or empty for a random one"


@dataclass(frozen=True)
class Spec:
    description: str
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()


def parameter(
    description: str,
    unit: str = "",
    limits: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    return field(metadata={"spec": Spec(description, unit, limits, choices)})


@dataclass(frozen=True)
class EyeTrackerSettings:
    source: str = parameter("pupil, pupil://HOST[:PORT], a recording's path, demo or topics")
    loop: bool = parameter("Start a recording again when it ends")
    transport: str = parameter("How the glasses stream", choices=("udp", "tcp"))
    scene_camera: str = parameter("A scene_camera.json with the glasses' intrinsics, or empty")
    live: bool = parameter("With source topics: declare that a person is wearing the glasses now")
    offset_x_deg: float = parameter("Added to the wearer's gaze, rightwards", "deg", (-15.0, 15.0))
    offset_y_deg: float = parameter("Added to the wearer's gaze, downwards", "deg", (-15.0, 15.0))
    image_size: int = parameter("Long side of the image that the graph works on", "px", (128, 1600))
    zoom: float = parameter("Zoom of the close-up for small objects; 1 for none", "", (1.0, 4.0))
    wait_for_graph: bool = parameter("Start the source only once the other nodes are listening")
    awaited: str = parameter("The nodes to wait for, separated by spaces; set by the launchers")
    compress: bool = parameter("Send images as JPEG, for nodes on other machines")
    graph_id: str = parameter(GRAPH_ID)


@dataclass(frozen=True)
class GazeAlignmentSettings:
    window_s: float = parameter("Past gaze aligned to each frame", "s", (0.1, GAZE_HISTORY_S))


@dataclass(frozen=True)
class GazeMapSettings:
    sigma_deg: float = parameter("Spread of each sample's Gaussian", "deg", (0.3, 10.0))
    size: int = parameter("Long side of the map", "px", (32, 1600))


@dataclass(frozen=True)
class GazeYoloSettings:
    model: str = parameter(
        "pretrained, gaze-yolo-demo, a trained model's path, gazeemd, fixation or hitscan"
    )
    detector: str = parameter("detr-r50, or the path of a YOLO ONNX file")
    segmenter: str = parameter(
        "Outlines what is looked at, even if it has no class", choices=("none", "sam")
    )
    device: str = parameter("Where networks run", choices=("auto", "cpu", "cuda"))
    targets: str = parameter("Target labels, separated by commas; empty for all graspable ones")
    preload: bool = parameter("Load the detector before the first image comes")
    min_score: float = parameter("Lowest detector score for a new object", "", (0.05, 1.0))
    detect_period_s: float = parameter("Shortest detector interval on a CPU", "s", (0.0, 2.0))
    gaze_error_deg: float = parameter("Typical error of the eye tracker", "deg", (0.2, 10.0))
    recency_s: float = parameter("Age at which a gaze sample's weight is 1/e", "s", (0.05, 10.0))
    memory_s: float = parameter("Time without gaze that halves the view scores", "s", (0.05, 5.0))
    steady_deg: float = parameter("Spread of gaze below which it is steady", "deg", (0.2, 20.0))
    grasp_dwell_s: float = parameter("Steady dwell that turns view into grasp", "s", (0.1, 10.0))
    look_s: float = parameter("Gaze window of the three baselines", "s", (0.02, GAZE_HISTORY_S))
    emd_thresholds: str = parameter("gazeemd's fitted thresholds in degrees: cup=3.5, bottle=4")
    dispersion_deg: float = parameter("The fixation model's largest spread", "deg", (0.1, 20.0))
    look_exit_s: float = parameter("Time off an object that ends hitscan's look", "s", (0.02, 2.0))


@dataclass(frozen=True)
class FusionSettings:
    fusion: str = parameter("hmm, none, or the path of a trained LSTM or GRU")
    window_s: float = parameter("Smoothing window of the HMMs", "s", (0.01, 2.0))
    commit_s: float = parameter("How long a grasp intention must hold to commit", "s", (0.3, 30.0))
    blink_s: float = parameter("Longest gap in gaze that does not end a look", "s", (0.0, 0.6))
    stale_s: float = parameter("Timeout after which input counts as missing", "s", (0.1, 2.0))
    max_delay_s: float = parameter("Age at which a frame is too old to act on", "s", (0.1, 10.0))


@dataclass(frozen=True)
class LocatorSettings:
    layout: str = parameter("A YAML file of tag positions and object sizes, or empty")
    gaze_error_deg: float = parameter(
        "Gaze error allowed at the markers; launchers raise it to gaze_yolo's",
        "deg",
        (0.2, 10.0),
    )


@dataclass(frozen=True)
class ManipulatorSettings:
    arm: str = parameter("none, sim, external (you serve the Grasp action), or an arm's YAML")
    graph_id: str = parameter(GRAPH_ID)
    graspable: str = parameter("Labels that the arm may pick up, separated by commas")
    confirm: str = parameter(
        "Wait for a look at the confirm marker; auto: unless the arm is sim",
        choices=("auto", "always", "never"),
    )
    confirm_within_s: float = parameter("Time allowed to confirm a commit", "s", (1.0, 15.0))
    confirm_look_s: float = parameter("Dwell needed on the confirm marker", "s", (0.2, 3.0))
    stop_look_s: float = parameter("Dwell needed on the stop marker", "s", (0.03, 1.0))
    allow_replay: bool = parameter("Let intentions that are not live move a real or external arm")
    max_uncertainty_m: float = parameter("Largest uncertainty of a target", "m", (0.001, 0.1))
    stale_s: float = parameter("Time without intentions that stops the arm", "s", (0.1, 2.0))
    gaze_lost_s: float = parameter("Time without gaze that stops the arm", "s", (0.1, 2.0))
    grasp_timeout_s: float = parameter(
        "Longest wait for a grasp to progress or end", "s", (1.0, 300.0)
    )


@dataclass(frozen=True)
class ArmServerSettings:
    description: str = parameter("sim, or the path of an arm's YAML; follows manipulator.arm")
    graph_id: str = parameter(GRAPH_ID)
    heartbeat_s: float = parameter("Time without a heartbeat that stops the arm", "s", (0.1, 1.0))
    joint_states_s: float = parameter("Joint state timeout that stops the arm", "s", (0.05, 1.0))


@dataclass(frozen=True)
class SimArmSettings:
    poses: str = parameter("A file to keep the simulation's poses in, for a video; or empty")


@dataclass(frozen=True)
class ViewerSettings:
    view: bool = parameter("Serve the live view")
    address: str = parameter("The live view's address; any but loopback needs the token")
    port: int = parameter("The live view's port; 0 for any free one", "", (0, 65535))


@dataclass(frozen=True)
class Settings:
    """The whole graph's settings. Fields are named after the nodes, in the order of data flow."""

    eye_tracker: EyeTrackerSettings
    gaze_alignment: GazeAlignmentSettings
    gaze_map: GazeMapSettings
    gaze_yolo: GazeYoloSettings
    fusion: FusionSettings
    locator: LocatorSettings
    manipulator: ManipulatorSettings
    arm_server: ArmServerSettings
    sim_arm: SimArmSettings
    viewer: ViewerSettings

    @property
    def marker_error_deg(self) -> float:
        """A profile sets only gaze_yolo's error, which the markers must allow for too."""
        return max(self.locator.gaze_error_deg, self.gaze_yolo.gaze_error_deg)
