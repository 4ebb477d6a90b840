"""Runs the arm's server against the physics, without ROS and faster than real time."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass

import numpy as np

from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.arm.records import GraspGoal, Heartbeat
from girsdf_ros.arm.server.stage import TICK_S, GraspServer, Result
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.sim.arm.stage import Simulation
from girsdf_ros.sim.table.objects import TableObject


@dataclass(frozen=True)
class Trial(Result):
    seconds: float
    """The grasp's duration in simulated time, without planning."""
    rose: dict[int, float]
    """By object id: how much higher its centre is at the end, in metres."""
    moved: dict[int, float]
    """By object id: how far its centre is from where it began."""


class Rig:
    """`table` is in the simulated world, and goals are in the arm's base frame."""

    def __init__(self, table: Sequence[TableObject]) -> None:
        self.simulation = Simulation(table)
        self.settings = load_settings().arm_server
        self.server = GraspServer(self.simulation.arm, self.settings, self.send)
        self.now = 0.0
        # Objects settle first, so that settling does not count as being moved.
        self.wait(1.0)

    def send(self, key: str, trajectory: Trajectory) -> None:
        if refusal := self.simulation.command(key, trajectory):
            raise RuntimeError(f"The controller refused a trajectory: {refusal}.")

    def tick(self) -> None:
        self.now += TICK_S
        self.simulation.advance(self.now)
        self.report()
        self.server.tick(self.now)

    def report(self) -> None:
        self.server.hear_heartbeat(self.settings.graph_id, Heartbeat(True), self.now)
        self.server.hear_joints(self.simulation.joint_names, self.simulation.positions, self.now)

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK_S)):
            self.tick()

    def grasp(self, goal: GraspGoal, each_tick: Callable[[], None] = lambda: None) -> Trial:
        began, before = self.now, self.simulation.objects()
        results: list[Result] = []
        if planning := self.server.start(goal, self.now, results.append):
            wait([planning])
        while not results:
            self.tick()
            each_tick()
        shifts = {
            old.id: np.subtract(new.centre, old.centre)
            for old, new in zip(before, self.simulation.objects(), strict=True)
        }
        rose = {key: float(shift[2]) for key, shift in shifts.items()}
        moved = {key: float(np.linalg.norm(shift)) for key, shift in shifts.items()}
        return Trial(results[0].outcome, results[0].reason, self.now - began, rose, moved)
