"""The server and the physics, with no ROS between them."""

import numpy as np

from girsdf_ros.arm.planner.kinematics import Chain
from girsdf_ros.arm.records import Heartbeat, Outcome
from girsdf_ros.arm.server.stage import TICK_S
from girsdf_ros.sim.arm.trial import Rig
from test.arm.rig import goal_for, table, things

PHASES = ("approach", "descend", "close", "lift", "present")


class Bench(Rig):
    """Keeps what is sent, and has wires that can be cut."""

    def __init__(self):
        self.sent, self.cut = [], set()
        self.head, self.people = (0, 0, 0), ()
        super().__init__(table())
        self._chain = Chain(self.simulation.arm)

    def send(self, key, trajectory):
        self.sent.append((self.now, key, trajectory))
        if key not in self.cut:
            super().send(key, trajectory)

    def report(self):
        if "heartbeat" not in self.cut:
            beat = Heartbeat("go" not in self.cut, "asked to", self.head, self.people)
            self.server.hear_heartbeat("", beat, self.now)
        if "joints" not in self.cut:
            names, positions = self.simulation.joint_names, self.simulation.positions
            self.server.hear_joints(names[::-1], positions[::-1], self.now)

    def tip(self):
        return self._chain.pose(self.simulation.positions[:6]).position

    def peak_speed(self, seconds, step=None):
        """Of the fingertips, while the graph runs; or with `step`, while only that does."""
        tips = [self.tip()]
        for _ in range(round(seconds / TICK_S)):
            (step or self.tick)()
            tips.append(self.tip())
        return np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / TICK_S

    def stall(self, seconds=TICK_S):
        """Time passes for the arm, and not for the server."""
        for _ in range(round(seconds / TICK_S)):
            self.now += TICK_S
            self.simulation.advance(self.now)

    @property
    def width(self):
        return self.simulation.arm.gripper.width(self.simulation.positions[-1])

    def heights(self):
        objects = self.simulation.objects()
        return {o.label: o.centre[2] - things()[o.label].centre[2] for o in objects}

    def interrupt(self, label, phase, action, after_s=0.35):
        """A grasp, with `action` done once, part of the way through a phase."""
        began = []

        def watch():
            if self.server.feedback(self.now)[0] == phase:
                began.append(self.now)
                if len(began) == round(after_s / TICK_S):
                    self.interrupted_at = self.now
                    action()

        return self.grasp(goal_for(label), watch)

    def cancel(self):
        self.server.stop(Outcome.CANCELLED, "", self.now)
