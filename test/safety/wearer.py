"""A scripted wearer in front of the manipulator's rules."""

from dataclasses import replace

from girsdf_ros.arm.manipulator.stage import Manipulator
from girsdf_ros.arm.records import PERSON, LocatedObject, Marker, TableView
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import Action, Intention

CUP = LocatedObject(1, "cup", (0.6, 0.1, 0.05), (0.08, 0.08, 0.1), uncertainty=0.005)
APPLE = LocatedObject(2, "apple", (0.5, -0.15, 0.04), (0.07, 0.07, 0.07), uncertainty=0.005)
KNIFE = LocatedObject(3, "knife", (0.4, 0.2, 0.01), (0.2, 0.02, 0.02), uncertainty=0.005)
HAND = LocatedObject(-1, PERSON, (0.62, 0.2, 0.1), (0.15, 0.1, 0.2))
HEAD = (1.0, 0.0, 0.36)
FRAME_S = 1 / 30


class Wearer:
    def __init__(self, arm="sim", why_blocked=lambda: "", **settings):
        given = {f"manipulator.{name}": value for name, value in {"arm": arm, **settings}.items()}
        self.arm = Manipulator(load_settings(given).manipulator, why_blocked)
        self.now, self.commits, self.live = 100.0, 0, True
        self.view = TableView(
            0.0, head=HEAD, objects=(CUP, APPLE, KNIFE), gaze_fresh=True, stop_seen=True
        )

    def look(self, seconds=0.1, at=None, commit_id=0, late_s=0.0, **view):
        for _ in range(round(seconds / FRAME_S)):
            self.now += FRAME_S
            meant = Intention(self.now, live=self.live)
            if at:
                meant = replace(meant, object_id=at.id, label=at.label, action=Action.GRASP)
                meant = replace(meant, commit_id=commit_id, commit_progress=1 if commit_id else 0.5)
            self.arm.take(self.now, replace(self.view, time=self.now, **view), late_s)
            self.arm.take(self.now, meant, late_s)

    def commit(self, item=CUP, **view):
        self.commits += 1
        self.look()
        self.look(0.1, item)
        self.look(0.1, item, self.commits, **view)

    def confirm(self, seconds=0.7, **view):
        self.look(seconds, marker=Marker.CONFIRM, **view)

    def wait(self, seconds):
        """No frames come, and the node's timer runs."""
        for _ in range(10):
            self.freeze(seconds / 10)

    def freeze(self, seconds):
        self.now += seconds
        self.arm.tick(self.now)
