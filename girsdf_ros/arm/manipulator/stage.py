"""Decides when the arm may move. `now` is the monotonic clock when an input arrives.

disabled ─enable─▶ ready ─commit─▶ confirming ─look─▶ grasping ─result─▶ ready
any state ─stop─▶ stopped ─reset─▶ ready, or disabled if it was never enabled
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from girsdf_ros.arm import limits
from girsdf_ros.arm.freshness import StallGuard
from girsdf_ros.arm.manipulator.goals import Goals, NoGoalError
from girsdf_ros.arm.manipulator.watch import Dwell, Surroundings, Watch
from girsdf_ros.arm.records import GraspGoal, Heartbeat, LocatedObject, Marker, Outcome, TableView
from girsdf_ros.core.config.settings import ManipulatorSettings
from girsdf_ros.core.records import Action, Intention

COMMITS_KEPT = 100
STALLED = "the manipulator node was stalled, and may not have heard a stop yet"
SAFE_ENDS = (Outcome.SUCCEEDED, Outcome.MISSED, Outcome.REJECTED)


class State(StrEnum):
    DISABLED = "disabled"
    READY = "ready"
    CONFIRMING = "confirming"
    GRASPING = "grasping"
    STOPPED = "stopped"


class NewCommits:
    """Picks out the first message of each commit."""

    def __init__(self) -> None:
        self._seen: deque[int] = deque(maxlen=COMMITS_KEPT)

    def __call__(self, intention: Intention) -> bool:
        is_new = intention.committed and intention.commit_id not in self._seen
        if is_new:
            self._seen.append(intention.commit_id)
        return is_new


@dataclass
class _Job:
    target: LocatedObject
    deadline: float
    goal: GraspGoal | None = None
    """None while it awaits the wearer's confirmation."""
    dwell: Dwell = field(default_factory=Dwell)
    """Times the look at the confirm marker; during the grasp, how long the head is displaced."""
    progress: float = 0.0
    """The share of the grasp that was done when the deadline was last set."""


class Manipulator:
    """The arm may move exactly while `goal` is not None. `why_blocked` returns the node's own
    reason not to start a grasp, such as a missing server, or an empty string."""

    def __init__(
        self, settings: ManipulatorSettings, why_blocked: Callable[[], str] = lambda: ""
    ) -> None:
        simulated = settings.arm == "sim"
        self._settings = settings
        self._why_blocked = why_blocked
        self._confirms = {"auto": not simulated, "never": False}.get(settings.confirm, True)
        self._watch = Watch(settings, needs_live=not (simulated or settings.allow_replay))
        self._surroundings = Surroundings()
        self._stalls = StallGuard(limits.MANIPULATOR_CATCH_UP_S)
        self._goals = Goals(settings)
        self._is_new_commit = NewCommits()
        self._stop_look = Dwell()
        self._enabled, self._stopped = simulated, False
        self._job: _Job | None = None
        self._look_is_new = False
        self.reason = "" if simulated else "An operator must enable the arm: girsdf arm enable."

    @property
    def state(self) -> State:
        if self._stopped:
            return State.STOPPED
        if self._job:
            return State.GRASPING if self._job.goal else State.CONFIRMING
        return State.READY if self._enabled else State.DISABLED

    @property
    def goal(self) -> GraspGoal | None:
        return self._job.goal if self._job else None

    @property
    def target(self) -> LocatedObject | None:
        return self._job.target if self._job else None

    @property
    def heartbeat(self) -> Heartbeat:
        if not self.goal:
            return Heartbeat(False, self.reason)
        return Heartbeat(True, "", self._surroundings.head, self._surroundings.people)

    @property
    def catching_up(self) -> bool:
        """After a stall, a queued request to enable or reset may be older than a stop."""
        return self._stalls.catching_up

    def enable(self) -> bool:
        if self.state is State.DISABLED:
            self._enabled = True
            self._go_idle("An operator enabled the arm.")
        return not self._stopped

    def stop(self, cause: str) -> None:
        if not self._stopped:
            if self.goal:
                self._goals.ended(self.goal, Outcome.CANCELLED)
            self._stopped = True
            self._go_idle(f"Stopped: {cause}.")

    def reset(self) -> None:
        if self._stopped:
            self._stopped = False
            self._go_idle("An operator reset the stop.")
        elif not self._job:
            self._goals.fingers_emptied()

    def released(self) -> None:
        if self._job:
            self.stop("an operator had the fingers opened")
        self._goals.fingers_emptied()

    def progressed(self, now: float, goal: GraspGoal, share: float) -> None:
        job = self._job
        if job and goal is job.goal and job.progress + limits.PROGRESS_STEP <= share <= 1:
            job.progress, job.deadline = share, now + self._settings.grasp_timeout_s

    def ended(self, goal: GraspGoal, outcome: Outcome, reason: str = "") -> None:
        if goal is not self.goal:
            return
        words = outcome.name.lower().replace("_", " ")
        summary = ": ".join(filter(None, [f"grasp of the {goal.target.label} {words}", reason]))
        if outcome in SAFE_ENDS:
            self._goals.ended(goal, outcome)
            self._go_idle(f"The {summary.rstrip('.')}.")
        else:
            self.stop(f"the {summary.rstrip('.')}")

    def tick(self, now: float) -> None:
        """Checks the timeouts. An idle arm is not stopped, so a blink then needs no reset."""
        self._stalls.note(now)
        if not (job := self._job):
            return
        # A blink does not drop a waiting commit, since only fresh gaze can confirm it anyway.
        fault = self._fault(now, needs_gaze=job.goal is not None)
        if job.goal:
            fault = fault or self._surroundings.fault(now, job.target)
        if job.goal and fault:
            self.stop(fault)
        elif job.goal and now > job.deadline:
            self.ended(job.goal, Outcome.TIMED_OUT, "the server made no progress")
        elif fault or now > job.deadline:
            self._drop(job.target.label, fault or "it was not confirmed")

    def take(self, now: float, message: Intention | TableView, age_s: float = 0.0) -> None:
        """Takes every intention, and every view of the table that is this graph's own. `age_s` is
        the time since the frame was captured."""
        # Check the timeouts first, or this frame would hide a gap before it.
        self.tick(now)
        if isinstance(message, TableView) and self._looks_at_stop(message):
            self.stop("the wearer looked at the stop marker")
        # Late frames count as missing, so a link with too much latency stops the arm.
        if abs(age_s) <= limits.OLDEST_FRAME_S and (frame := self._watch.pair(now, message)):
            self._surroundings.see(now, frame[1], age_s)
            self.tick(now)
            try:
                self._step(now, *frame)
            except NoGoalError as why:
                self._drop((self.target or frame[0]).label, str(why))

    def _looks_at_stop(self, view: TableView) -> bool:
        """The locator times a look from the gaze samples. Counting frames too can tell sooner,
        since a frame counts for all the time since the one before it."""
        needed_s = self._settings.stop_look_s
        by_frames = self._stop_look.reaches(needed_s, view.time, view.marker is Marker.STOP)
        return by_frames or view.stop_look_s >= needed_s

    def _fault(self, now: float, needs_gaze: bool = True) -> str:
        return self._watch.fault(now, needs_gaze) or (STALLED if self.catching_up else "")

    def _step(self, now: float, intention: Intention, view: TableView) -> None:
        is_new_commit = self._is_new_commit(intention)
        job = self._job
        if job and job.goal:
            moved = not view.problem and math.dist(view.head, job.goal.head) > limits.HEAD_MOVED_M
            if job.dwell.reaches(limits.HEAD_MOVED_S, view.time, moved):
                self.stop("the wearer's head has moved from where the path expects it")
        elif job and intention.commit_progress and intention.object_id != job.target.id:
            # A confirmation now would be meant for the other object.
            raise NoGoalError("the wearer turned to another object")
        elif job:
            on_marker = view.gaze_fresh and view.marker is Marker.CONFIRM
            if job.dwell.reaches(self._settings.confirm_look_s, view.time, on_marker):
                self._grasp(now, job.target, view)
        elif is_new_commit and not self._stopped:
            self._commit(now, intention, view)
        elif intention.action is not Action.GRASP:
            self._look_is_new = True

    def _commit(self, now: float, intention: Intention, view: TableView) -> None:
        if not self._enabled:
            raise NoGoalError("the arm is disabled; run girsdf arm enable")
        if not self._look_is_new:
            raise NoGoalError("the look began before the arm was ready")
        target = self._goals.target(intention, view)
        if fault := self._fault(now):
            raise NoGoalError(fault)
        if self._confirms:
            self._job = _Job(target, now + self._settings.confirm_within_s)
            self.reason = f"To have the {target.label}, look at the confirm marker."
        else:
            self._grasp(now, target, view)

    def _grasp(self, now: float, target: LocatedObject, view: TableView) -> None:
        if reason := self._why_blocked():
            raise NoGoalError(reason)
        goal = self._goals.goal(target, view)
        if fault := self._surroundings.fault(now, goal.target):
            raise NoGoalError(fault)
        self._job = _Job(target, now + self._settings.grasp_timeout_s, goal)
        self.reason = f"Grasping the {target.label}."

    def _drop(self, label: str, why: str) -> None:
        self._go_idle(f"Not grasping the {label}: {why.rstrip('.')}.")

    def _go_idle(self, reason: str) -> None:
        self._job, self._look_is_new, self.reason = None, False, reason
