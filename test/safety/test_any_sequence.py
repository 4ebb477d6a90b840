"""Whatever comes in whatever order, judged by a ledger that shares no code with the rules."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from girsdf_ros.arm.records import Marker, Outcome
from girsdf_ros.core.records import Action, Intention
from test.safety.wearer import APPLE, CUP, KNIFE, Wearer

ITEMS = st.sampled_from([CUP, APPLE, KNIFE])
# Whole gestures beside single messages, or a random sequence would seldom get the arm moving.
EVENTS = st.one_of(
    st.tuples(st.just("commit"), ITEMS),
    st.tuples(st.just("ask"), ITEMS),
    st.tuples(st.just("repeat"), ITEMS, st.integers(1, 4)),
    st.tuples(st.just("look"), st.sampled_from([0.04, 0.3, 0.7]), st.sampled_from(Marker)),
    st.tuples(st.just("blind"), st.sampled_from([0.2, 0.7])),
    st.tuples(st.just("foreign"), ITEMS),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 0.5, 1e6, -0.5, -1e6]), st.booleans()),
    st.tuples(st.just("live"), st.booleans()),
    st.tuples(st.just("result"), st.sampled_from(Outcome)),
    st.tuples(st.sampled_from(["enable", "stop", "reset"])),
)


class Audited(Wearer):
    """Checks after every single message."""

    def __init__(self, arm):
        super().__init__(arm)
        self.real = arm != "sim"
        self.enabled, self.stopped = not self.real, False
        self.heard, self.unspent, self.confirm_frames = set(), None, 0
        self.goal, self.grasps = None, 0
        self.stalled_at = -1e9
        self.arm.tick(self.now)
        take = self.arm.take
        self.arm.take = lambda now, message, *age: (
            self.note(message),
            take(now, message, *age),
            self.check(),
        )

    def note(self, message):
        if not isinstance(message, Intention):
            self.confirm_frames += message.marker is Marker.CONFIRM
        elif message.committed and message.time == self.now and message.commit_id not in self.heard:
            self.heard.add(message.commit_id)
            acceptable = self.enabled and not self.stopped and (message.live or not self.real)
            if acceptable and not self.goal and self.arm.state != "confirming":
                self.unspent, self.confirm_frames = message.label, 0

    def check(self):
        goal = self.arm.goal
        assert self.arm.state == "stopped" or not self.stopped
        self.stopped = self.arm.state == "stopped"
        if self.stopped:
            self.unspent = None
        if goal:
            assert self.enabled
            assert not self.stopped
        if goal and goal is not self.goal:
            assert self.now - self.stalled_at > 3, "a stop may still be on its way"
            assert self.goal is None, "a second grasp during the first"
            assert goal.target.label == self.unspent != "knife"
            assert self.confirm_frames >= 15 or not self.real
            self.unspent, self.grasps = None, self.grasps + 1
        self.goal = goal

    def do(self, name, *values):
        moving = self.goal is not None
        match name, *values:
            case "commit", item:
                self.commit(item)
            case "ask", item:
                self.commit(item)
                self.confirm()
            case "repeat", item, commit_id:
                self.look(0.1, item, commit_id)
            case "look", seconds, marker:
                self.look(seconds, marker=marker)
                self.stopped |= marker is Marker.STOP and seconds >= 0.3
            case "blind", seconds:
                self.look(seconds, gaze_fresh=False)
                self.stopped |= moving and seconds > 0.6
            case "foreign", item:
                meant = Intention(-self.now - 0.5, item.id, item.label, action=Action.GRASP)
                self.arm.take(self.now, replace(meant, commit_id=999, live=True))
            case "wait", seconds, catches_up:
                self.freeze(seconds)
                if abs(seconds) > 0.3:
                    self.stalled_at = self.now
                    self.wait(2 * catches_up)
                    self.wait(2 * catches_up)
                self.stopped |= moving and abs(seconds) > 0.3
            case "live", live:
                self.live = live
            case "result", outcome if moving:
                self.arm.ended(self.goal, outcome)
                self.stopped |= outcome.name in ("ABORTED", "CANCELLED", "TIMED_OUT")
            case ("enable",):
                self.arm.enable()
                self.enabled |= not self.stopped
            case ("stop",):
                self.arm.stop("an operator asked")
                self.stopped = True
            case ("reset",):
                self.arm.reset()
                self.stopped = False
        self.check()


@pytest.mark.parametrize("arm", ["sim", "external"])
def test_no_sequence_moves_the_arm_without_a_commit_or_after_a_stop(arm):
    grasps = []

    @settings(max_examples=600)
    @given(st.booleans(), st.lists(EVENTS, min_size=5, max_size=40))
    @example(True, [("ask", CUP), ("stop",), ("reset",), ("repeat", CUP, 1)])
    def play(enabled, events):
        wearer = Audited(arm)
        for event in [("enable",)] * enabled + events:
            wearer.do(*event)
        grasps.append(wearer.grasps)

    play()
    assert sum(map(bool, grasps)) > 50, "the sequences seldom moved the arm, so they prove little"
