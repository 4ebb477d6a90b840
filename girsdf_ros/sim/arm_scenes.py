"""Seeded tables with tags and markers, for testing everything from pixels to the arm."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from girsdf_ros.arm.locator.cards import MARKER_CARD_M, square_at
from girsdf_ros.arm.records import Marker, TableView
from girsdf_ros.core.camera import Camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.geometry import iou
from girsdf_ros.core.records import Action, Floats, Gaze, Intention, Pixels
from girsdf_ros.intention.labels import split_labels
from girsdf_ros.intention.pipeline import Step, run_recording
from girsdf_ros.sim.locating import locate
from girsdf_ros.sim.table.camera import EYE, SCENE_CAMERA, SCENE_MATRIX_CV, bearing_deg
from girsdf_ros.sim.table.layout import Placed, lay_table
from girsdf_ros.sim.table.objects import Part, TableObject
from girsdf_ros.sim.table.painter import paint
from girsdf_ros.sim.table.sheets import MARKER_SPOTS, lay_sheets
from girsdf_ros.sim.table.video import FRAME_RATE_HZ, film
from girsdf_ros.sim.wearer.behaviour import Subject, move_eyes, move_head, track
from girsdf_ros.sim.wearer.eyes import GAZE_RATE_HZ, head_at, scan_path
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.source import Frame

LOOK_S = 5.0
"""How long the wearer looks at the target, unless they hear a commit that they want."""
QUIET_END_S, LONGEST_S = 6.2, 10.5
"""A scene's length if nothing commits, and its longest, which outlasts any confirmation."""
REACTION_S = (0.8, 1.5)
"""The delay from a commit to the look at the marker. At least the pipeline's read-ahead."""
GAZE_TIMES = np.arange(round(LONGEST_S * GAZE_RATE_HZ)) / GAZE_RATE_HZ
FRAME_TIMES = np.arange(round(LONGEST_S * FRAME_RATE_HZ)) / FRAME_RATE_HZ
MARKER_ROOM_M = 0.02
AIM_DEG = 1.0
"""How far from the middle of the marker the eyes land."""
SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True)
class ArmScene:
    seed: int
    action: Action
    table: list[Placed]
    """The ground truth, in the simulated world's frame."""
    intended_id: int
    still: Pixels
    head_deg: Floats
    gaze_px: Floats
    """The gaze if nothing commits."""
    confirming_px: Callable[[float], Floats]
    """The gaze of a wearer who hears a commit at that time, and confirms it."""

    def run(self, settings: Settings) -> Iterator[tuple[Intention, TableView]]:
        """Yields each frame's intention and view of the table, computed on demand."""
        return locate(self.steps(settings), settings)

    def steps(self, settings: Settings) -> Iterator[Step]:
        """A wearer who wants a grasp confirms the first commit, whichever object it is on."""
        glasses, heard = _Glasses(self), False
        for step in run_recording(glasses, settings):
            if step.intention.committed and not heard:
                heard = True
                if self.action is Action.GRASP:
                    glasses.gaze_px = self.confirming_px(step.intention.time)
            if step.intention.time >= QUIET_END_S and not heard:
                return
            yield step

    def true_id(self, intention: Intention) -> int:
        """Which of `table` an intention names, by its box; -1 for none of them."""
        head = head_at(np.array([intention.time]), self.head_deg).as_matrix()[0]
        boxes = np.array([SCENE_CAMERA.bounds((o.points - EYE) @ head) for o in self.table])
        overlap = iou(np.array([intention.box], float), boxes)[0]
        return self.table[overlap.argmax()].object_id if overlap.max() > SAME_OBJECT_IOU else -1


def arm_scene(seed: int, action: Action = Action.GRASP) -> ArmScene:
    """A seed's table, target, wearer and head motion are the same for either action."""
    subjects, layouts, looks, heads, eye_moves, tracker = np.random.default_rng(seed).spawn(6)
    graspable = split_labels(load_settings().manipulator.graspable)
    markers = [_room_around(spot) for spot in MARKER_SPOTS.values()]
    wanted: list[Placed] = []
    while not wanted:
        table = lay_table(layouts, keep_off=markers)
        wanted = [thing for thing in table if thing.label in graspable]
    target = wanted[layouts.integers(len(wanted))]

    subject, head = Subject.draw(subjects), move_head(heads, GAZE_TIMES[GAZE_TIMES < QUIET_END_S])
    # The head's motion then plays backwards, so a longer scene has as many turns per second.
    head = np.pad(head, ((0, len(GAZE_TIMES) - len(head)), (0, 0)), "reflect")
    eyes = move_eyes(subject, [*table, *markers], target, action, eye_moves, GAZE_TIMES)
    eyes = _turned(eyes, LOOK_S, eyes[0])
    confirm = eye_moves.normal(bearing_deg(np.array(MARKER_SPOTS[Marker.CONFIRM])), AIM_DEG)
    reaction_s = eye_moves.uniform(*REACTION_S)

    def reported(eyes_deg: Floats) -> Floats:
        return track(subject, eyes_deg, head, deepcopy(tracker))

    def confirming(commit_time: float) -> Floats:
        return reported(_turned(eyes, commit_time + reaction_s, confirm))

    still = paint(table, looks, lay_sheets(layouts))
    return ArmScene(seed, action, table, target.object_id, still, head, reported(eyes), confirming)


def _turned(eyes_deg: Floats, time: float, to_deg: Floats) -> Floats:
    """The same eyes until `time`, when they leave for somewhere else and stay there."""
    leaves = round(time * GAZE_RATE_HZ)
    onwards = scan_path(GAZE_TIMES[leaves:], [time], [eyes_deg[leaves], to_deg])
    return np.vstack([eyes_deg[:leaves], onwards])


def _room_around(spot: tuple[float, float, float]) -> TableObject:
    """A placeholder that keeps objects and idle looks off a marker. Tags may be covered."""
    corners = square_at(*spot, 0, MARKER_CARD_M + MARKER_ROOM_M)
    return TableObject(-1, "marker", (Part(corners, 0, 0),))


class _Glasses(Recording):
    """Plays a scene as a recording whose future gaze can still be changed."""

    def __init__(self, scene: ArmScene) -> None:
        super().__init__(Path(f"arm{scene.seed}"))
        self._scene, self.gaze_px = scene, scene.gaze_px

    def frames(self) -> Iterator[Frame]:
        (fx, _, cx), (_, fy, cy), _ = SCENE_MATRIX_CV.tolist()
        camera = Camera(SCENE_CAMERA.width, SCENE_CAMERA.height, fx, fy, cx, cy)
        pictures = _compressed(film(self._scene.still, head_at(FRAME_TIMES, self._scene.head_deg)))
        for time, picture in zip(FRAME_TIMES.tolist(), pictures, strict=True):
            yield Frame(time, camera, picture)

    def gaze(self) -> Iterator[Gaze]:
        for start in range(0, len(GAZE_TIMES), 5):
            yield Gaze(GAZE_TIMES, self.gaze_px)[start : start + 5]


def _compressed(pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Through H.264 and back, as glasses' pictures come."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height = SCENE_CAMERA.width, SCENE_CAMERA.height
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, FRAME_RATE_HZ)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"crf": "25", "preset": "ultrafast", "tune": "zerolatency", "g": "60"}
    for number, picture in enumerate(pictures):
        picture.pts = number
        for packet in encoder.encode(picture):
            yield from decoder.decode(packet)
