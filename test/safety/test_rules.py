from dataclasses import replace

import pytest

from girsdf_ros.arm.limits import MANIPULATOR_CATCH_UP_S, TAGS_LOST_S
from girsdf_ros.arm.records import Marker, Outcome
from girsdf_ros.core.records import Action, Intention
from test.safety.wearer import APPLE, CUP, HAND, HEAD, KNIFE, Wearer

GONE = replace(CUP, uncertainty=0.04)


def real(**settings):
    wearer = Wearer("external", **settings)
    assert wearer.arm.enable()
    return wearer


def grasping():
    wearer = real()
    wearer.commit()
    wearer.confirm()
    assert wearer.arm.state == "grasping"
    return wearer


def test_a_commit_gives_the_simulated_arm_a_goal_with_the_rest_of_the_table():
    wearer = Wearer()
    wearer.look(5, CUP)
    assert wearer.arm.goal is None
    wearer.commit()
    goal = wearer.arm.goal
    assert (goal.target, goal.obstacles, goal.head) == (CUP, (APPLE, KNIFE), HEAD)


@pytest.mark.parametrize("arm", ["external", "ur5.yaml"])
def test_a_real_arm_starts_disabled_and_then_still_waits_for_confirmation(arm):
    wearer = Wearer(arm)
    wearer.commit()
    wearer.confirm()
    assert wearer.arm.state == "disabled"
    assert "girsdf arm enable" in wearer.arm.reason
    wearer.arm.enable()
    wearer.commit()
    assert (wearer.arm.state, wearer.arm.goal) == ("confirming", None)
    wearer.confirm()
    assert wearer.arm.goal.target == CUP


@pytest.mark.parametrize(("allowed", "state"), [(False, "ready"), (True, "grasping")])
def test_a_replay_moves_a_real_arm_only_where_that_is_meant(allowed, state):
    wearer = real(allow_replay=allowed)
    wearer.live = False
    wearer.commit()
    wearer.confirm()
    assert wearer.arm.state == state


@pytest.mark.parametrize(
    ("between", "why"),
    [
        (lambda w: w.look(4.1), "not confirmed"),
        (lambda w: w.look(0.1, APPLE), "another object"),
        (lambda w: w.wait(0.4), "no intention"),
        (lambda w: setattr(w, "view", replace(w.view, objects=(APPLE,))), "moved"),
        (lambda w: setattr(w, "view", replace(w.view, objects=(GONE,))), "uncertain"),
        (lambda w: setattr(w, "view", replace(w.view, problem="no tag is in view")), "no tag"),
    ],
)
def test_a_confirmation_counts_only_for_a_commit_that_still_stands(between, why):
    wearer = real()
    wearer.commit()
    between(wearer)
    wearer.confirm()
    assert wearer.arm.state == "ready"
    assert why in wearer.arm.reason


def test_a_long_blink_before_the_confirmation_costs_no_commit():
    wearer = real()
    wearer.commit()
    wearer.confirm(1, gaze_fresh=False)
    assert wearer.arm.state == "confirming"
    wearer.confirm()
    assert wearer.arm.goal.target == CUP


def test_glances_at_the_confirm_marker_and_a_look_before_the_commit_confirm_nothing():
    wearer = real()
    wearer.confirm(2)
    wearer.commit()
    for _ in range(5):
        wearer.confirm(0.3)
        wearer.look(0.3)
    assert wearer.arm.goal is None


@pytest.mark.parametrize(
    ("item", "view", "why"),
    [
        (KNIFE, {}, "graspable"),
        (CUP, {"problem": "no tag is in view"}, "no tag is in view"),
        (CUP, {"objects": (APPLE,)}, "not located"),
        (CUP, {"objects": (replace(CUP, label="apple"),)}, "not located"),
        (CUP, {"objects": (replace(CUP, uncertainty=0.05),)}, "5.0 cm"),
        (CUP, {"objects": (replace(CUP, uncertainty=float("nan")),)}, "uncertain"),
        (CUP, {"stop_seen": False}, "stop marker has not been seen"),
        (CUP, {"obstacles_age_s": float("inf")}, "people and obstacles"),
        (CUP, {"objects": (CUP, HAND)}, "a hand or a person"),
        (CUP, {"objects": (CUP, replace(HAND, centre=(0.3, 0.0, 0.1)))}, "a hand or a person"),
    ],
)
def test_a_commit_that_cannot_be_acted_on_is_dropped_with_the_reason(item, view, why):
    wearer = Wearer()
    wearer.commit(item, **view)
    wearer.look(1, item, wearer.commits)
    assert wearer.arm.state == "ready"
    assert why in wearer.arm.reason


def test_nothing_sharp_is_on_the_default_list():
    for label in ("knife", "scissors", "fork", "wine glass", "hair drier"):
        wearer, item = Wearer(), replace(CUP, label=label)
        wearer.commit(item, objects=(item,))
        assert wearer.arm.goal is None


def test_the_nodes_own_reason_to_start_no_grasp_is_reported():
    wearer = Wearer(why_blocked=lambda: "nothing serves the action")
    wearer.commit()
    assert wearer.arm.reason == "Not grasping the cup: nothing serves the action."


def test_a_commit_without_this_graphs_view_of_its_frame_is_not_heard():
    wearer = Wearer()
    wearer.look()
    foreign = Intention(wearer.now + 0.01, 1, "cup", action=Action.GRASP, commit_id=9, live=True)
    wearer.arm.take(wearer.now, foreign)
    wearer.look()
    assert wearer.arm.goal is None


def test_a_commit_during_a_grasp_is_dropped_and_not_queued():
    wearer = Wearer()
    wearer.commit()
    goal = wearer.arm.goal
    wearer.commit(APPLE)
    assert wearer.arm.goal is goal
    wearer.arm.ended(goal, Outcome.SUCCEEDED)
    wearer.look()
    wearer.look(1, APPLE, wearer.commits)
    assert wearer.arm.state == "ready"


def test_a_look_that_began_while_the_arm_worked_starts_no_grasp():
    wearer = Wearer()
    wearer.commit()
    wearer.look(1, APPLE)
    wearer.arm.ended(wearer.arm.goal, Outcome.SUCCEEDED)
    wearer.look(1, APPLE)
    wearer.look(1, APPLE, 50)
    assert wearer.arm.goal is None
    wearer.commit(APPLE)
    assert wearer.arm.goal.target == APPLE


def test_the_presented_cup_is_no_target_but_another_cup_is():
    wearer, twin = Wearer(), replace(CUP, id=7, centre=(0.3, 0.3, 0.05))
    wearer.view = replace(wearer.view, objects=(CUP, twin))
    wearer.commit()
    wearer.arm.ended(wearer.arm.goal, Outcome.SUCCEEDED)
    presented = replace(CUP, id=8, centre=(0.2, 0.0, 0.05))
    wearer.commit(presented, objects=(presented, twin))
    assert wearer.arm.goal is None
    wearer.commit(twin)
    assert wearer.arm.goal.target == twin


def test_the_same_cup_is_a_target_again_once_an_operator_says_that_the_fingers_are_empty():
    wearer = Wearer()
    wearer.commit()
    wearer.arm.ended(wearer.arm.goal, Outcome.SUCCEEDED)
    wearer.commit()
    assert "girsdf arm reset" in wearer.arm.reason
    wearer.arm.reset()
    wearer.commit()
    assert wearer.arm.goal.target == CUP


def test_the_goal_is_where_the_object_stands_at_the_confirmation():
    wearer, nudged = real(), replace(CUP, centre=(0.62, 0.1, 0.05))
    wearer.commit()
    wearer.confirm(objects=(nudged, APPLE))
    assert wearer.arm.goal.target == nudged


STOPS = {
    "no intention": lambda w: w.wait(0.31),
    "no gaze": lambda w: w.look(0.7, gaze_fresh=False),
    "not live": lambda w: (setattr(w, "live", False), w.look()),
    "stop marker": lambda w: w.look(0.2, marker=Marker.STOP),
    "head has moved": lambda w: w.look(0.2, head=(0.8, 0.0, 0.3)),
    "place is unknown": lambda w: w.look(0.85, problem="no tag is in view"),
    "last picture of a tag": lambda w: w.look(0.1, pose_age_s=0.5, late_s=0.35),
    "looked at the stop": lambda w: w.look(0.04, stop_look_s=0.2),
    "wearer looked": lambda w: w.look(0.04, stop_look_s=0.2, late_s=5),
    "from a scene frame": lambda w: w.look(0.35, late_s=1.1),
    "people and obstacles": lambda w: w.look(0.04, obstacles_age_s=0.31),
    "a hand or a person": lambda w: w.look(0.04, objects=(CUP, HAND)),
    "fingers opened": lambda w: w.arm.released(),
    "operator": lambda w: w.arm.stop("an operator asked"),
    "aborted": lambda w: w.arm.ended(w.arm.goal, Outcome.ABORTED, "joint states are stale"),
    "timed out": lambda w: w.look(61),
}


@pytest.mark.parametrize("cause", STOPS)
def test_a_stop_names_its_cause_and_holds_until_reset_whatever_time_does(cause):
    wearer = grasping()
    STOPS[cause](wearer)
    wearer.live = True
    for jump_s in (0, 1e6, -2e6):
        wearer.freeze(jump_s)
        wearer.look(MANIPULATOR_CATCH_UP_S)
        assert not wearer.arm.enable()
        wearer.commit(APPLE)
        wearer.confirm()
        assert (wearer.arm.state, wearer.arm.goal) == ("stopped", None)
    assert cause in wearer.arm.reason
    wearer.arm.reset()
    wearer.look(1, APPLE, wearer.commits)
    assert wearer.arm.state == "ready"
    wearer.commit(APPLE)
    wearer.confirm()
    assert wearer.arm.goal.target == APPLE


def test_fusions_none_for_missing_input_does_not_keep_the_arm_going():
    wearer = grasping()
    for _ in range(10):
        wearer.now += 1 / 30
        wearer.arm.take(wearer.now, Intention(wearer.now))
    assert wearer.arm.state == "stopped"


def test_a_blink_a_glance_past_the_stop_marker_and_briefly_hidden_tags_stop_nothing():
    wearer = grasping()
    wearer.look(0.4, gaze_fresh=False)
    wearer.look(0.07, marker=Marker.STOP)
    wearer.look(TAGS_LOST_S - 0.05, problem="no tag is in view", head=(0.0, 0.0, 0.0))
    assert wearer.arm.state == "grasping"


def test_a_reset_does_not_enable():
    wearer = Wearer("external")
    wearer.arm.stop("the manipulator node was restarted")
    wearer.arm.reset()
    assert wearer.arm.state == "disabled"


def test_the_late_result_of_a_stopped_goal_does_not_end_the_next():
    wearer = Wearer()
    wearer.commit()
    old = wearer.arm.goal
    wearer.arm.stop("an operator asked")
    wearer.arm.reset()
    wearer.commit()
    wearer.arm.ended(old, Outcome.CANCELLED)
    assert wearer.arm.state == "grasping"


def test_a_hand_aside_from_the_way_stops_nothing_and_the_server_is_told_of_it():
    wearer, resting = grasping(), replace(HAND, centre=(0.8, -0.3, 0.1))
    wearer.look(1, objects=(CUP, resting))
    beat = wearer.arm.heartbeat
    assert (beat.go, beat.head, beat.people) == (True, HEAD, (resting,))


def test_after_a_stall_nothing_starts_until_a_stop_could_have_come():
    wearer = Wearer()
    wearer.look()
    wearer.freeze(1.5)
    wearer.look(2.7)
    wearer.commit()
    assert "stalled" in wearer.arm.reason
    wearer.look(0.6)
    wearer.commit()
    assert wearer.arm.state == "grasping"


def test_a_stall_stops_a_grasp_even_if_frames_may_be_missing_for_longer():
    wearer = Wearer(stale_s=2.0, gaze_lost_s=2.0)
    wearer.commit()
    wearer.freeze(0.5)
    assert wearer.arm.state == "stopped"
    assert "stalled" in wearer.arm.reason


def test_a_frame_that_keeps_coming_again_is_no_sign_of_life():
    wearer = grasping()
    stamp = wearer.now
    for _ in range(10):
        wearer.now += 1 / 30
        wearer.arm.take(wearer.now, replace(wearer.view, time=stamp))
        wearer.arm.take(wearer.now, Intention(stamp, live=True))
    assert wearer.arm.state == "stopped"


def test_a_slow_grasp_has_no_deadline_for_as_long_as_it_makes_progress():
    wearer = grasping()
    for share in (0.1, 0.2, 0.21):
        wearer.look(35 if share < 0.21 else 20)
        wearer.arm.progressed(wearer.now, wearer.arm.goal, share)
    assert wearer.arm.state == "grasping"
    wearer.look(41)
    assert "no progress" in wearer.arm.reason


def test_the_same_cup_is_a_target_again_after_a_release():
    wearer = Wearer()
    wearer.commit()
    wearer.arm.ended(wearer.arm.goal, Outcome.SUCCEEDED)
    wearer.arm.released()
    wearer.commit()
    assert wearer.arm.goal.target == CUP
