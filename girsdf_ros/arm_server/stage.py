"""Carries out one grasp at a time, and judges from the joints' states how it is going."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from girsdf_ros.arm_server.description import Arm
from girsdf_ros.arm_server.grips import RejectedError
from girsdf_ros.arm_server.motion import POINT_TIMES, Stream, Trajectory
from girsdf_ros.arm_server.planner import SAME_OBJECT_M, Fingers, Plan, Planner, Step, Taken
from girsdf_ros.arm_server.watchdog import HeartbeatWatchdog
from girsdf_ros.common.grasping import GraspGoal, LocatedObject, Outcome
from girsdf_ros.common.records import Floats
from girsdf_ros.common.settings import ArmServerSettings

TICK_S = 0.025
PLANNING_S = 5.0
GRACE_S = 2.0
"""A step's deadline is this, plus one and a half times its planned length."""
LAGS_S = np.linspace(-0.1, 0.4, 51)
"""How far behind its commands the arm may be and still count as following them."""
STOP_S = 0.1
FINGERS_M = 0.004
"""Widths that differ by less count as the same."""
THINNEST_SHARE = 0.25
"""Of the target's width. A bottle's neck is more; a person's finger is about that, or less."""
STILL_M = 0.001
STILL_S = 0.1


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reason: str


@dataclass
class _Run:
    """A goal that has not ended."""

    plan: Future[Plan]
    deadline: float
    done: Callable[[Result], None]
    index: int = 0
    stream: Stream | None = None
    reached: float = 0.0
    """How far into the step's motion the arm was last seen."""

    @property
    def step(self) -> Step:
        return self.plan.result().steps[self.index]


class GraspServer:
    """Times are seconds on a monotonic clock. `send` takes a key of `arm.topics` and a command."""

    def __init__(
        self, arm: Arm, settings: ArmServerSettings, send: Callable[[str, Trajectory], None]
    ) -> None:
        self._arm, self._send, self._stale_s = arm, send, settings.joint_states_s
        self._watchdog = HeartbeatWatchdog(settings.graph_id, settings.heartbeat_s)
        self._chain = arm.chain()
        self._planner = Planner(arm)
        # Planning has a thread of its own, so that a stop never waits for it.
        self._pool = ThreadPoolExecutor(1, "planner")
        self._columns = {name: i for i, name in enumerate((*arm.joint_names, arm.gripper.joint))}
        self._state = np.zeros(len(self._columns))
        self._heard_at = np.full(len(self._columns), -math.inf)
        self._still_width, self._still_since = math.inf, math.inf
        self._run: _Run | None = None
        self._held: Taken | None = None
        self._listed: tuple[LocatedObject, ...] = ()
        self._last_seen: tuple[LocatedObject, ...] = ()
        self._left_empty_at = math.inf
        """The width at which the last goal left the fingers, if there was nothing in them."""

    @property
    def busy(self) -> bool:
        return self._run is not None

    def hear_heartbeat(self, graph_id: str, go: bool, reason: str, now: float) -> None:
        # A silence counts even if this process slept through it.
        silence = self._watchdog.objection(now)
        self._watchdog.hear(graph_id, go, reason, now)
        if objection := self._watchdog.objection(now) or silence:
            self.stop(Outcome.ABORTED, objection, now)

    def hear_joints(self, names: Iterable[str], positions: Iterable[float], now: float) -> None:
        """In any order, and not always all at once: a gripper's driver may send its own."""
        for name, position in zip(names, positions, strict=False):
            if name in self._columns and math.isfinite(position):
                is_gripper = name == self._arm.gripper.joint
                value = self._arm.gripper.width(position) if is_gripper else position
                self._state[self._columns[name]], self._heard_at[self._columns[name]] = value, now
        if abs(self._state[-1] - self._still_width) > STILL_M:
            self._still_width, self._still_since = self._state[-1], now

    def start(
        self, goal: GraspGoal, now: float, done: Callable[[Result], None]
    ) -> Future[Plan] | None:
        """Calls `done` once, now or from a later call. Returns the planning, if that began."""
        refusal = "Another grasp is under way." if self._run else ""
        if refusal := refusal or self._objection(now) or self._unknown_load():
            done(Result(Outcome.REJECTED, refusal))
            return None
        self._listed = goal.obstacles
        goal = replace(goal, obstacles=(*goal.obstacles, *self._hidden_from(goal)))
        plan = self._pool.submit(self._planner.plan, goal, self._state.copy(), self._held)
        self._run = _Run(plan, now + PLANNING_S, done)
        return plan

    def _hidden_from(self, goal: GraspGoal) -> list[LocatedObject]:
        """What stood at the last grasp where nothing is listed now: the arm may be hiding it."""
        known = [goal.target, *goal.obstacles, *([self._held.item] if self._held else [])]
        return [
            old
            for old in self._last_seen
            if all(math.dist(old.centre[:2], new.centre[:2]) > SAME_OBJECT_M for new in known)
        ]

    def tick(self, now: float) -> None:
        if not (run := self._run):
            return
        if objection := self._objection(now):
            self.stop(Outcome.ABORTED, objection, now)
        elif run.stream:
            self._follow(run, run.stream, now)
        elif run.plan.done():
            self._set_off(run, now)
        elif now > run.deadline:
            self.stop(Outcome.TIMED_OUT, "Planning passed its deadline.", now)

    def feedback(self, now: float) -> tuple[str, float]:
        """The phase, and the share of the planned time that is behind."""
        run = self._run
        if not run or not run.stream:
            return "plan", 0.0
        durations = [step.motion.duration for step in run.plan.result().steps]
        behind = sum(durations[: run.index]) + min(run.stream.clock(now), durations[run.index])
        return run.step.phase, behind / sum(durations)

    def stop(self, outcome: Outcome, reason: str, now: float, on_path: bool = True) -> None:
        """Ends the goal for good. Fingers that hold something are sent nothing, and so hold on."""
        if not (run := self._run):
            return
        if run.stream:
            rest = self._state.copy()
            if on_path:
                # The last state is old by now, and holding that would pull the arm backwards.
                since = run.stream.clock(now) - run.stream.clock(self._heard_at[:-1].min())
                braking = run.stream.rate(now) * STOP_S / 2
                rest[:-1] = run.step.motion.at(run.reached + since + braking)[:-1]
            self._command(run.step, np.array([STOP_S]), rest[None], np.zeros((1, len(rest))), True)
        self._finish(run, outcome, reason)

    def close(self, now: float) -> None:
        self.stop(Outcome.ABORTED, "The arm's server is shutting down.", now)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _objection(self, now: float) -> str:
        if objection := self._watchdog.objection(now):
            return objection
        if now - self._heard_at.min() > self._stale_s:
            joint = list(self._columns)[self._heard_at.argmin()]
            topic = self._arm.topics["joint_states"]
            return (
                f"The joint states are stale: {topic} has not had {joint} for {self._stale_s:g} s."
            )
        return ""

    def _unknown_load(self) -> str:
        width = self._state[-1]
        if not FINGERS_M < width < self._arm.gripper.opening - FINGERS_M:
            # Whatever was held has been taken out, or let go by an operator.
            self._held, self._left_empty_at = None, width
        if self._held or abs(width - self._left_empty_at) < FINGERS_M:
            return ""
        return (
            "The gripper is partly closed, perhaps on something that this server did not pick up. "
            "Take that out, and open the gripper fully."
        )

    def _set_off(self, run: _Run, now: float) -> None:
        try:
            start = run.step.motion.states[0]
        except RejectedError as error:
            self._finish(run, Outcome.REJECTED, str(error))
            return
        if self._distance_to(start) > self._arm.following_error / 2:
            self._finish(run, Outcome.REJECTED, "Something else is moving the arm.")
        else:
            self._begin_step(run, now)

    def _begin_step(self, run: _Run, now: float) -> None:
        run.stream, run.reached = Stream(run.step.motion, now), 0.0
        run.deadline = now + 1.5 * run.step.motion.duration + GRACE_S
        if run.step.fingers is Fingers.CLOSING:
            self._held = run.plan.result().taken
        self._feed(run.step, run.stream, now)

    def _follow(self, run: _Run, stream: Stream, now: float) -> None:
        step = run.step
        clock = stream.clock(self._heard_at[:-1].min())
        expected = step.motion.at(clock - LAGS_S)
        closest = np.abs(expected - self._state)[:, :-1].sum(axis=1).argmin()
        run.reached = float(np.clip(clock - LAGS_S[closest], 0, step.motion.duration))
        error = self._distance_to(expected[closest])
        if error > self._arm.following_error:
            reason = f"The arm stalled or left its path, by {error:.3f} m, in {step.phase}."
            self.stop(Outcome.ABORTED, reason, now, on_path=False)
        elif step.fingers is Fingers.CARRYING and self._state[-1] < FINGERS_M:
            self.stop(Outcome.MISSED, f"The fingers lost the object in {step.phase}.", now)
        elif clock >= step.motion.duration and self._arrived(step):
            self._end_step(run, now)
        elif now > run.deadline:
            part = "gripper" if self._in_place(step) else "arm"
            reason = f"The {part} did not finish {step.phase} by its deadline."
            self.stop(Outcome.TIMED_OUT, reason, now, on_path=False)
        else:
            self._feed(step, stream, now)

    def _in_place(self, step: Step) -> bool:
        return self._distance_to(step.motion.states[-1]) < self._arm.following_error / 4

    def _arrived(self, step: Step) -> bool:
        width, (first, last) = self._state[-1], step.motion.states[[0, -1], -1]
        if step.fingers is Fingers.CLOSING:
            still = self._heard_at[-1] - self._still_since >= STILL_S
            return bool(still and width < first - FINGERS_M)
        fingers_there = step.fingers is Fingers.CARRYING or abs(width - last) < FINGERS_M
        return bool(fingers_there and self._in_place(step))

    def _end_step(self, run: _Run, now: float) -> None:
        plan = run.plan.result()
        thinnest = THINNEST_SHARE * min(plan.taken.item.size[:2])
        if run.step.fingers is Fingers.RELEASING:
            self._held = None
        if run.step.fingers is Fingers.CLOSING and self._state[-1] < FINGERS_M:
            self._finish(run, Outcome.MISSED, "The fingers closed on nothing.")
        elif run.step.fingers is Fingers.CLOSING and self._state[-1] < thinnest:
            reason = f"The fingers hold something too thin to be the {plan.taken.item.label}."
            self._finish(run, Outcome.ABORTED, reason)
        elif run.index + 1 == len(plan.steps):
            self._finish(run, Outcome.SUCCEEDED, f"Holding the {plan.taken.item.label}.")
        else:
            run.index += 1
            self._begin_step(run, now)

    def _feed(self, step: Step, stream: Stream, now: float) -> None:
        if piece := stream.piece(now):
            self._command(
                step, POINT_TIMES, *piece, step.fingers in (Fingers.FREE, Fingers.CARRYING)
            )

    def _command(
        self, step: Step, times: Floats, states: Floats, velocities: Floats, arm_too: bool
    ) -> None:
        if arm_too:
            names = self._arm.joint_names
            self._send("trajectory", Trajectory(names, times, states[:, :-1], velocities[:, :-1]))
        if step.fingers is not Fingers.CARRYING:
            gripper = self._arm.gripper
            scale = gripper.position_per_width
            positions = gripper.closed + scale * states[:, -1:].clip(0, gripper.opening)
            speeds = scale * velocities[:, -1:]
            self._send("gripper", Trajectory((gripper.joint,), times, positions, speeds))

    def _distance_to(self, state: Floats) -> float:
        """Of whichever joint, or open finger's tip, is furthest from where that state puts it."""
        places = []
        for skeleton in map(self._chain.skeleton, (state[:-1], self._state[:-1])):
            tip = skeleton.tip
            side = tip.rotation[:, 0] * self._arm.gripper.opening / 2
            places.append(np.vstack([skeleton.joints, tip.position - side, tip.position + side]))
        return float(np.linalg.norm(places[0] - places[1], axis=1).max())

    def _finish(self, run: _Run, outcome: Outcome, reason: str) -> None:
        self._run = None
        run.plan.cancel()
        if run.stream:
            self._left_empty_at = math.inf if self._held else self._state[-1]
            taken = run.plan.result().taken
            # After a whole grasp the arm is elsewhere, and what is still unseen has gone.
            whole = outcome is Outcome.SUCCEEDED
            self._last_seen = self._listed if whole else (taken.item, *taken.neighbours)
        run.done(Result(outcome, reason))
