"""Carries out one grasp at a time, and judges from the joints' states how it is going."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from girsdf_ros.arm.freshness import StallGuard
from girsdf_ros.arm.limits import ARRIVAL_S, BLOCKED_S, PLANNING_S, SAME_WIDTH_M, SERVER_CATCH_UP_S
from girsdf_ros.arm.matching import is_same_object
from girsdf_ros.arm.planner.arm import Arm
from girsdf_ros.arm.planner.grips import RejectedError, wrong_catch
from girsdf_ros.arm.planner.paths import Paths
from girsdf_ros.arm.planner.plan import Fingers, Plan, Planner, Step
from girsdf_ros.arm.records import GraspGoal, Heartbeat, LocatedObject, Outcome
from girsdf_ros.arm.server.drive import Drive, Send
from girsdf_ros.arm.server.fingers import Load
from girsdf_ros.arm.server.joints import Joints
from girsdf_ros.arm.server.memory import ObstacleMemory
from girsdf_ros.arm.server.stream import Stream
from girsdf_ros.arm.server.watchdog import HeartbeatWatchdog
from girsdf_ros.core.config.settings import ArmServerSettings
from girsdf_ros.core.records import Floats

TICK_S = 0.025


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reason: str


@dataclass
class _Run:
    """A goal that has not ended."""

    goal: GraspGoal
    plan: Future[Plan]
    deadline: float
    """When the arm must have begun to move; after a `failure`, when the fingers will be open."""
    done: Callable[[Result], None]
    index: int = 0
    stream: Stream | None = None
    failure: Result | None = None
    """The result to report once the fingers have let go."""
    beat: Heartbeat | None = None
    """The newest, which tells where the head and the people are."""
    path_checked: bool = False
    fingers_followed_at: float = 0.0

    @property
    def step(self) -> Step:
        return self.plan.result().steps[self.index]


class GraspServer:
    """Times are seconds on a monotonic clock, but a `stamp` is on its sender's clock."""

    def __init__(self, arm: Arm, settings: ArmServerSettings, send: Send) -> None:
        self._arm, self._stale_s = arm, settings.joint_states_s
        self._watchdog = HeartbeatWatchdog(settings.graph_id, settings.heartbeat_s)
        self._stalls = StallGuard(SERVER_CATCH_UP_S)
        self._joints = Joints(arm)
        self._paths = Paths(arm)
        self._drive = Drive(arm, self._paths, self._joints, self._stalls, send)
        self._planner = Planner(arm)
        # Planning has a thread of its own, so that a stop never waits for it.
        self._pool = ThreadPoolExecutor(1, "planner")
        self._memory = ObstacleMemory()
        self._run: _Run | None = None
        self._load = Load(arm, self._joints, self._drive.opener)

    @property
    def busy(self) -> bool:
        return self._run is not None

    def hear_heartbeat(
        self, graph_id: str, beat: Heartbeat, now: float, stamp: float | None = None
    ) -> None:
        self._stalls.note(now)
        # A gap in the heartbeats counts even if this process was stalled during it.
        silence = self._watchdog.objection(now)
        is_newest = self._watchdog.hear(graph_id, beat.go, beat.reason, now, stamp)
        if objection := self._watchdog.objection(now) or silence:
            self.stop(Outcome.ABORTED, objection, now)
        elif is_newest and (run := self._run) and beat != run.beat:
            run.beat, run.path_checked = beat, False

    def hear_joints(
        self, names: Sequence[str], values: Iterable[float], now: float, stamp: float | None = None
    ) -> None:
        self._stalls.note(now)
        self._joints.hear(names, values, now, stamp)
        self._drive.keep_stopped(now)
        # The fingers keep squeezing, so whatever takes the object's place would be crushed.
        if (held := self._load.held) and self._load.has_slipped():
            if (run := self._run) and run.stream:
                lost = f"The fingers lost the object in {run.step.phase}."
                self._let_go(run, Result(Outcome.MISSED, lost), now)
            else:
                self.stop(Outcome.REJECTED, "The object left the fingers meanwhile.", now)
                # Fingers that have met already have nothing to let go of.
                if self._joints.width > SAME_WIDTH_M:
                    self._load.open(held.grip.opening, now)

    def hear_stop(self, reason: str, now: float) -> None:
        """Takes a stop that came straight to the server, since the manipulator may be stalled."""
        self._watchdog.veto(reason)
        self.stop(Outcome.ABORTED, reason, now)

    def release(self, now: float) -> str:
        """Stops any grasp and opens the fingers fully. Returns why it refused, if it did."""
        self.hear_stop("An operator had the fingers opened.", now)
        if self._stalls.catching_up:
            return "arm_server has been stalled, so the request may be old; ask again."
        self._load.open(self._arm.gripper.opening, now)
        return ""

    def start(
        self, goal: GraspGoal, now: float, done: Callable[[Result], None]
    ) -> Future[Plan] | None:
        """Calls `done` once, now or from a later call. Returns the planning, if that began."""
        self._stalls.note(now)
        refusal = "Another grasp is under way." if self._run else ""
        if refusal := refusal or self._objection(now) or self._load.why_not_ready(now):
            done(Result(Outcome.REJECTED, refusal))
            return None
        state = self._joints.state.copy()
        held, hides = self._load.held, partial(self._paths.hides, state, goal.head)
        unlisted = self._memory.unlisted(goal, held.item if held else None, hides, now)
        whole = replace(goal, obstacles=(*goal.obstacles, *unlisted))
        if held and self._arm.simulated:
            whole = _as_if_lifted(whole, held.item)
        plan = self._pool.submit(self._planner.plan, whole, state, held)
        self._run = _Run(goal, plan, now + PLANNING_S, done)
        return plan

    def tick(self, now: float) -> None:
        self._stalls.note(now)
        self._drive.opener.keep_opening(now)
        if not (run := self._run):
            return
        if objection := self._objection(now):
            self.stop(Outcome.ABORTED, objection, now)
        elif run.failure:
            if now > run.deadline:
                self._finish(run, run.failure, now)
        elif run.stream:
            if not self._stalls.catching_up:
                self._follow(run, run.stream, now)
        elif run.plan.done() and self._drive.can_move(now):
            self._begin_moving(run, now)
        elif now > run.deadline:
            self.stop(Outcome.TIMED_OUT, "Planning passed its deadline.", now)

    def feedback(self, now: float) -> tuple[str, float]:
        """The phase, and the share of the planned motion that is done."""
        run = self._run
        if not run or not run.stream:
            return "plan", 0.0
        durations = [step.motion.duration for step in run.plan.result().steps]
        done_s = sum(durations[: run.index]) + min(run.stream.furthest, durations[run.index])
        return run.step.phase, min(done_s / sum(durations), 1.0)

    def stop(self, outcome: Outcome, reason: str, now: float) -> None:
        """Ends the goal for good. Fingers that carry hold on, and those that are closing open."""
        self._stalls.note(now)
        if not (run := self._run):
            return
        if run.stream and not run.failure:
            if run.step.fingers is Fingers.CLOSING:
                self._let_go(run, Result(outcome, reason), now)
            else:
                self._drive.stop(run.stream, run.step.fingers is not Fingers.CARRYING, now)
        self._finish(run, Result(outcome, reason), now)

    def close(self, now: float) -> None:
        self.stop(Outcome.ABORTED, "The arm's server is shutting down.", now)
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _objection(self, now: float) -> str:
        if objection := self._watchdog.objection(now):
            return objection
        if joint := self._joints.unheard_since(now - self._stale_s):
            topic, stale_s = self._arm.topics["joint_states"], self._stale_s
            return f"The joint states are stale: {topic} has not had {joint} for {stale_s:g} s."
        return ""

    def _begin_moving(self, run: _Run, now: float) -> None:
        try:
            start = run.step.motion.states[0]
        except RejectedError as error:
            refusal = str(error)
        else:
            displaced = self._distance_to(start) > self._arm.following_error / 2
            refusal = "Something else is moving the arm." if displaced else self._in_the_way(run)
        if refusal:
            self._finish(run, Result(Outcome.REJECTED, refusal), now)
        else:
            self._begin_step(run, now)

    def _in_the_way(self, run: _Run) -> str:
        """Whether a hand or the head has come into the rest of the path since it was planned."""
        if run.path_checked or not run.beat:
            return ""
        run.path_checked = True
        first, *later = (step.motion for step in run.plan.result().steps[run.index :])
        sweeps = [first.sweep_from(run.stream.reached if run.stream else 0.0)]
        sweeps += [motion.sweep_from(0.0) for motion in later]
        return self._paths.intrusion(sweeps, run.beat.head, run.beat.people)

    def _begin_step(self, run: _Run, now: float) -> None:
        run.stream, run.fingers_followed_at = Stream(run.step.motion, now), now
        if run.step.fingers is Fingers.RELEASING:
            self._load.putting_down()
        self._drive.feed(run.stream, run.step.fingers, now)

    def _follow(self, run: _Run, stream: Stream, now: float) -> None:
        step, joints = run.step, self._joints
        stream.observe(joints.state, joints.arm_at)
        error = self._distance_to(stream.nearest)
        waited_s = joints.arm_at - stream.advanced_at
        sent_to_end = stream.sent_to_end_by(joints.arm_at)
        short_m = self._distance_to(step.motion.states[-1]) if sent_to_end else math.inf
        in_place = short_m < self._arm.following_error / 4
        too_wide = joints.width > stream.nearest[-1] + SAME_WIDTH_M
        if not (step.fingers is Fingers.FREE and too_wide and joints.fingers_are_still):
            run.fingers_followed_at = now
        if intrusion := self._in_the_way(run):
            self.stop(Outcome.ABORTED, intrusion, now)
        elif error > self._arm.following_error:
            strayed = f"The arm left its path, by {error:.3f} m, in {step.phase}."
            self.stop(Outcome.ABORTED, strayed, now)
        elif waited_s > BLOCKED_S and short_m > self._arm.following_error:
            self.stop(Outcome.ABORTED, f"The arm stalled in {step.phase}.", now)
        elif now - run.fingers_followed_at > BLOCKED_S:
            blocked = f"The fingers were blocked in {step.phase}, and let go."
            self._let_go(run, Result(Outcome.ABORTED, blocked), now)
        elif sent_to_end and self._arrived(step, in_place):
            self._end_step(run, now)
        elif waited_s > ARRIVAL_S:
            part = "gripper" if in_place else "arm"
            late = f"The {part} did not finish {step.phase} by its deadline."
            self.stop(Outcome.TIMED_OUT, late, now)
        else:
            self._drive.feed(stream, step.fingers, now)

    def _arrived(self, step: Step, in_place: bool) -> bool:
        width, (first, last) = self._joints.width, step.motion.states[[0, -1], -1]
        if step.fingers is Fingers.CLOSING:
            return bool(self._joints.fingers_are_still and width < first - SAME_WIDTH_M)
        fingers_arrived = step.fingers is Fingers.CARRYING or abs(width - last) < SAME_WIDTH_M
        return in_place and bool(fingers_arrived)

    def _end_step(self, run: _Run, now: float) -> None:
        plan, closed = run.plan.result(), run.step.fingers is Fingers.CLOSING
        if run.step.fingers is Fingers.RELEASING:
            self._load.put_down()
        if closed and self._joints.width < SAME_WIDTH_M:
            self._let_go(run, Result(Outcome.MISSED, "The fingers closed on nothing."), now)
        elif closed and (wrong := wrong_catch(plan.taken.grip, self._joints.width)):
            self._let_go(run, Result(Outcome.ABORTED, wrong), now)
        elif run.index + 1 == len(plan.steps):
            held = Result(Outcome.SUCCEEDED, f"Holding the {plan.taken.item.label}.")
            self._finish(run, held, now)
        else:
            if closed:
                self._load.gripped(plan.taken)
            run.index += 1
            self._begin_step(run, now)

    def _let_go(self, run: _Run, failure: Result, now: float) -> None:
        """What the fingers have closed on may be a person's finger. They open no further than
        need be, since the neighbours were only checked against the grip's own opening."""
        assert run.stream
        self._drive.stop(run.stream, False, now)
        self._load.open((self._load.held or run.plan.result().taken).grip.opening, now)
        run.deadline, run.failure = self._load.opening_until, failure

    def _distance_to(self, state: Floats) -> float:
        return self._paths.distance(state, self._joints.state)

    def _finish(self, run: _Run, result: Result, now: float) -> None:
        self._run = None
        run.plan.cancel()
        if run.stream:
            if not run.failure:
                self._load.grasp_ended()
            taken = run.plan.result().taken
            # After a whole grasp the arm has moved away, so forget what the goal did not list.
            whole = result.outcome is Outcome.SUCCEEDED
            self._memory.keep(run.goal.obstacles if whole else (taken.item, *taken.neighbours), now)
        run.done(result)


def _as_if_lifted(goal: GraspGoal, held: LocatedObject) -> GraspGoal:
    """The simulated arm changes nothing in the video, which still shows its load on the table."""
    obstacles = tuple(item for item in goal.obstacles if not is_same_object(item, held))
    target = held if is_same_object(goal.target, held) else goal.target
    return GraspGoal(target, obstacles, goal.head)
