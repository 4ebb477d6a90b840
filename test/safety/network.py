"""The real locator, manipulator and server, and the physics, joined by links that misbehave.

Nodes are called as their ROS wrappers call them, on one simulated clock.
"""

import random
from collections import deque
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from girsdf_ros.arm.limits import HEARTBEAT_PERIOD_S, STOP_REPEAT_S
from girsdf_ros.arm.locator.others import OtherObjects
from girsdf_ros.arm.locator.stage import Locator
from girsdf_ros.arm.manipulator.stage import Manipulator
from girsdf_ros.arm.records import Outcome
from girsdf_ros.arm.server.stage import TICK_S, GraspServer
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.records import (
    Action,
    AlignedGaze,
    Gaze,
    HeadMotion,
    Intention,
    ScoredObjects,
)
from girsdf_ros.sim.arm.stage import Simulation
from girsdf_ros.sim.table.arm_base import to_base
from test.arm.rig import table
from test.locator.rig import LAYOUT, MARKERS, TAGS, Shot

RECEIVERS = {
    "locator": ("tags", "aligned", "others", "objects"),
    "manipulator": ("table", "intention", "result", "stop to manipulator"),
    "server": ("heartbeat", "goal", "cancel", "joints", "stop to server"),
    "arm": ("command",),
}
LINKS = [link for links in RECEIVERS.values() for link in links]
DEPTH = 10


@dataclass(frozen=True)
class Fault:
    kind: str
    """drop, lose some, hold, shuffle or repeat for a link; stall for a node; or zeros, glitch or
    freeze for the values of the joint states."""
    where: str
    start_s: float
    length_s: float


@cache
def scene(head):
    shot = Shot(head=head)
    sighting = replace(shot.sighting(shot.picture(TAGS + MARKERS)), image=None)
    parts = {t: [to_base(p.points[::6, ::5]) for p in table()[t].parts] for t in (0, 1)}
    return shot, sighting, tuple(shot.seen(t, table()[t].label, parts[t]) for t in parts)


class Graph:
    def __init__(self, head, faults, seed=0, given=()):
        confirming = {"manipulator.arm": "sim", "manipulator.confirm": "always"}
        settings = load_settings(confirming | dict(given))
        self.move_head(head)
        self.now, self._faults, self._random = 0.0, faults, random.Random(seed)
        self.simulation = Simulation(table()[:2])
        self.locator, self._others = Locator(LAYOUT), OtherObjects()
        self.manipulator = Manipulator(settings.manipulator)
        self.server = GraspServer(self.simulation.arm, settings.arm_server, self._command)
        self._in_flight, self._queues = [], {link: deque(maxlen=DEPTH) for link in LINKS}
        self._gaze, self._ticks = Gaze(), 0
        self._goal, self._beats, self._served = None, 0, None
        self.pressing_stop, self.stop_heard = False, False

    def move_head(self, head):
        self.shot, self._sighting, self.seen = scene(head)

    def tick(self, gaze, commit_id=0, people=()):
        self._ticks += 1
        self.now = self._ticks * TICK_S
        self.simulation.advance(self.now)
        self._send("joints", self._reported())
        self._film(gaze, commit_id, people)
        if self.pressing_stop and self._every(STOP_REPEAT_S):
            self._send("stop to manipulator")
            self._send("stop to server")
            self.pressing_stop = self.manipulator.state != "stopped"
        for node in RECEIVERS:
            self._deliver()
            if not self._has("stall", node):
                self._run(node)

    def _reported(self):
        if not self._has("freeze", "joints"):
            self._positions = self.simulation.positions.copy()
        glitch = 0.2 * bool(self._has("glitch", "joints")) * (np.arange(7) == 1)
        return self._positions * (not self._has("zeros", "joints")) + glitch

    def _film(self, gaze, commit_id, people):
        now, info = self.now, self.shot.info(self.now)
        new = Gaze(now - np.arange(5)[::-1] / 200, np.tile(gaze, (5, 1)))
        self._gaze = (self._gaze + new).between(now - 0.6, now)
        still = HeadMotion(now - np.array([0.6, 0]), np.array([np.eye(3)] * 2))
        self._send("aligned", AlignedGaze(info, self._gaze, 200.0, 0.6, still))
        if self._every(0.2):
            self._send("tags", replace(self._sighting, info=info))
        scored = ScoredObjects(info, self.seen, bool(np.isfinite(gaze).all()), tuple(gaze))
        self._send("others", replace(scored, objects=people))
        self._send("objects", scored)
        meant = Intention(now, self.seen[0].id, self.seen[0].label, action=Action.GRASP)
        self._send(
            "intention", replace(meant, commit_id=commit_id) if commit_id else Intention(now)
        )

    def _every(self, period_s):
        return self._ticks % round(period_s / TICK_S) == 0

    def _has(self, kind, where):
        for fault in self._faults:
            if (fault.kind, fault.where) == (kind, where):
                left_s = fault.start_s + fault.length_s - self.now
                if 0 < left_s <= fault.length_s:
                    return left_s
        return 0.0

    def _send(self, link, message=None):
        chance = self._random.random
        if self._has("drop", link) or (self._has("lose some", link) and chance() < 0.5):
            return
        delay_s = self._has("hold", link) + bool(self._has("shuffle", link)) * 0.2 * chance()
        repeats_s = [0.1, 0.4, 1.5] * bool(self._has("repeat", link))
        for late_s in [delay_s, *repeats_s]:
            self._in_flight.append((self.now + late_s, link, message, self.now))

    def _deliver(self):
        due = [each for each in self._in_flight if each[0] <= self.now + 1e-9]
        self._in_flight = [each for each in self._in_flight if each[0] > self.now + 1e-9]
        for _, link, message, sent_at in sorted(due, key=lambda each: round(each[0], 6)):
            self._queues[link].append((message, sent_at))

    def _run(self, node):
        """An executor takes one message from each topic in turn, in an order of its own."""
        work = [*RECEIVERS[node], "timer"]
        while work:
            for link in self._random.sample(work, len(work)):
                if link == "timer":
                    self._timer(node)
                elif self._queues[link]:
                    self._take(link, *self._queues[link].popleft())
            work = [link for link in RECEIVERS[node] if self._queues[link]]

    def _timer(self, node):
        if node == "server":
            self.server.tick(self.now)
        elif node == "manipulator" and self._every(HEARTBEAT_PERIOD_S):
            self.manipulator.tick(self.now)
            self._follow()
            self._beat()
            if self._goal and self._beats == 3:
                self._send("goal", self._goal)

    def _take(self, link, message, sent_at):
        now, server = self.now, self.server
        self.stop_heard |= link.startswith("stop")
        match link:
            case "tags":
                self.locator.add_tags(message)
            case "aligned":
                self.locator.add_motion(message)
            case "others":
                self._others.take(message)
            case "objects":
                self._send("table", self.locator.step(*self._others.join(message)))
            case "table" | "intention":
                self.manipulator.take(now, message, now - message.time)
            case "result":
                self.manipulator.ended(*message)
            case "stop to manipulator":
                self.manipulator.stop("the button")
            case "stop to server":
                server.hear_stop("the button", now)
            case "heartbeat":
                server.hear_heartbeat("", message, now, sent_at)
            case "joints":
                server.hear_joints(self.simulation.joint_names, message, now, sent_at)
            case "goal":
                self._start(message)
            case "cancel" if message is self._served:
                server.stop(Outcome.CANCELLED, "", now)
            case "command":
                assert not self.simulation.command(*message)
        if link in RECEIVERS["manipulator"]:
            self._follow()

    def _start(self, goal):
        def done(result):
            self._send("result", (goal, result.outcome, result.reason))

        if planning := self.server.start(goal, self.now, done):
            self._served = goal
            planning.exception()

    def _follow(self):
        if self.manipulator.goal is not self._goal:
            if self._goal:
                self._send("cancel", self._goal)
            self._goal, self._beats = self.manipulator.goal, 0
            self._beat()

    def _beat(self):
        self._send("heartbeat", self.manipulator.heartbeat)
        self._beats += 1

    def _command(self, key, trajectory):
        self._send("command", (key, trajectory))
