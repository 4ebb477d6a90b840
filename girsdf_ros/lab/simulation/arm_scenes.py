"""Seeded tables with tags and markers, for trying the whole way from pixels to an arm."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from girsdf_ros.common.configuration import load_settings
from girsdf_ros.common.geometry import iou
from girsdf_ros.common.grasping import Marker, TableView
from girsdf_ros.common.output import whole_or_nothing
from girsdf_ros.common.records import Action, Floats, Intention, Pixels
from girsdf_ros.common.settings import Settings
from girsdf_ros.eye_tracker.recordings import open_recording
from girsdf_ros.eye_tracker.recordings.labels import Trial
from girsdf_ros.gaze_yolo.labels import split_labels
from girsdf_ros.lab.dataset.writing import write_subject, write_trials
from girsdf_ros.lab.simulation.camera import EYE, SCENE_CAMERA, bearing_deg
from girsdf_ros.lab.simulation.eyes import GAZE_RATE_HZ, head_at, scan_path
from girsdf_ros.lab.simulation.layout import Placed, lay_table
from girsdf_ros.lab.simulation.locating import table_views
from girsdf_ros.lab.simulation.objects import Part, TableObject
from girsdf_ros.lab.simulation.painter import paint
from girsdf_ros.lab.simulation.sheets import MARKER_SPOTS, lay_sheets, write_lens
from girsdf_ros.lab.simulation.tables import write_boxes, write_gaze
from girsdf_ros.lab.simulation.video import FRAME_RATE_HZ, film, write_video
from girsdf_ros.lab.simulation.wearer import Subject, move_eyes, move_head, track
from girsdf_ros.locator.cards import MARKER_CARD_M, square_at

LOOK_S, DURATION_S = 5.0, 6.2
GAZE_TIMES = np.arange(round(DURATION_S * GAZE_RATE_HZ)) / GAZE_RATE_HZ
FRAME_TIMES = np.arange(round(DURATION_S * FRAME_RATE_HZ)) / FRAME_RATE_HZ
MARKER_ROOM_M = 0.02
AIM_DEG = 1.0
"""How far from the middle of the marker the eyes land."""
SAME_OBJECT_IOU = 0.3


@dataclass(frozen=True)
class ArmScene:
    seed: int
    action: Action
    table: list[Placed]
    """The truth, in the simulated world."""
    intended_id: int
    still: Pixels
    head_deg: Floats
    gaze_px: Floats

    def write(self, folder: Path) -> None:
        """As a plain recording."""
        heads = head_at(FRAME_TIMES, self.head_deg)
        with whole_or_nothing(folder) as draft:
            draft.mkdir()
            write_video(draft / "scene.mp4", film(self.still, heads), "ultrafast", crf=25)
            write_gaze(draft / "gaze.csv", GAZE_TIMES, self.gaze_px)
            write_boxes(draft / "objects.csv", self.table, FRAME_TIMES, heads)
            write_trials(draft / "trials.csv", [Trial(0, LOOK_S, self.intended_id, self.action)])
            write_subject(draft, f"arm{self.seed}", simulated=True)
            write_lens(draft)

    def run(self, settings: Settings) -> Iterator[tuple[Intention, TableView]]:
        """Each frame's. It goes by way of a video, since glasses' pictures are compressed too."""
        with TemporaryDirectory() as scratch:
            self.write(Path(scratch) / "scene")
            yield from table_views(open_recording(Path(scratch) / "scene"), settings)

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

    subject, head = Subject.draw(subjects), move_head(heads, GAZE_TIMES)
    eyes = move_eyes(subject, [*table, *markers], target, action, eye_moves, GAZE_TIMES)
    confirm = eye_moves.normal(bearing_deg(np.array(MARKER_SPOTS[Marker.CONFIRM])), AIM_DEG)
    leaves = round(LOOK_S * GAZE_RATE_HZ)
    onwards = [eyes[leaves], confirm if action == Action.GRASP else eyes[0]]
    eyes[leaves:] = scan_path(GAZE_TIMES[leaves:], [LOOK_S], onwards)
    gaze = track(subject, eyes, head, tracker, GAZE_TIMES)
    still = paint(table, looks, lay_sheets(layouts))
    return ArmScene(seed, action, table, target.object_id, still, head, gaze)


def _room_around(spot: tuple[float, float, float]) -> TableObject:
    """Nothing is put on a marker, and no idle look goes there. Tags get no such care."""
    corners = square_at(*spot, 0, MARKER_CARD_M + MARKER_ROOM_M)
    return TableObject(-1, "marker", (Part(corners, 0, 0),))
