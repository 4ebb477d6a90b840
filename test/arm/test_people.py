"""Fingers that catch the wrong thing, hands in the path, and obstacles that have moved."""

from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.limits import OUT_OF_VIEW_S
from girsdf_ros.arm.records import PERSON, GraspGoal, LocatedObject, Outcome
from girsdf_ros.arm.server.memory import ObstacleMemory
from test.arm.bench import Bench
from test.arm.rig import HEAD, goal_for, things


@pytest.fixture
def bench():
    return Bench()


def hand_at(x, y):
    return LocatedObject(-1, PERSON, (x, y, 0.15), (0.18, 0.1, 0.3))


def grip_force(bench):
    return abs(bench.simulation.data.actuator_force[-1])


def test_fingers_that_close_on_something_much_thinner_than_the_target_open_again(bench):
    banana = things()["banana"]
    big = replace(banana, label="box", size=(0.16, 0.15, banana.size[2]))
    widths = []
    trial = bench.grasp(GraspGoal(big, (), HEAD), lambda: widths.append(bench.width))
    assert trial.outcome == Outcome.ABORTED
    assert 0.01 < min(widths) < bench.width - 0.03
    bench.wait(0.2)
    assert grip_force(bench) < 1
    assert max(trial.rose.values()) < 0.01


def test_fingers_that_close_on_something_much_wider_than_the_target_open_again(bench):
    def widen():
        bench.simulation.model.jnt_range[6:8, 0] = bench.simulation.positions[-1] - 0.004

    trial = bench.interrupt("apple", "close", widen, 0.025)
    assert trial.outcome in (Outcome.ABORTED, Outcome.TIMED_OUT)
    bench.wait(0.5)
    assert grip_force(bench) < 1


def block_fingers(bench, width):
    """As if something of that width were between them."""
    bench.simulation.model.jnt_range[6:8, 0] = width / 2


def take_the_cup_out(bench):
    bench.simulation.data.qpos[8:11] = (0.9, 0.45, 0.05)
    bench.simulation.wake(bench.now)


def assert_let_go_of(bench, width):
    bench.wait(2)
    assert bench.width > width + 0.02
    assert grip_force(bench) < 1


@pytest.mark.parametrize("width", [0.018, 0.045])
@pytest.mark.parametrize("phase", ["descend", "present", "afterwards"])
def test_a_finger_or_a_wrist_that_takes_the_cups_place_is_let_go(bench, phase, width):
    def swap():
        take_the_cup_out(bench)
        block_fingers(bench, width)

    trial = bench.interrupt("cup", phase, swap)
    if phase == "afterwards":
        swap()
    else:
        assert trial.outcome in (Outcome.ABORTED, Outcome.MISSED)
    assert_let_go_of(bench, width)


def test_fingers_that_are_blocked_on_the_way_to_the_object_open(bench):
    block_fingers(bench, 0.15)
    assert "blocked in approach" in bench.grasp(goal_for("bottle")).reason
    assert_let_go_of(bench, 0.15)


@pytest.mark.parametrize("wires", [{"go"}, {"joints"}, {"heartbeat"}, {"go", "gripper"}])
def test_fingers_that_are_stopped_as_they_close_open_even_if_that_is_lost_at_first(bench, wires):
    bench.interrupt("cup", "close", lambda: bench.cut.update(wires), 0.15)
    bench.wait(0.3)
    bench.cut.discard("gripper")
    assert_let_go_of(bench, things()["cup"].size[1] - 0.01)


def test_fingers_that_are_stopped_as_they_close_turn_back_within_a_few_millimetres(bench):
    bench.interrupt("bottle", "close", bench.cancel, 0.2)
    widths = [bench.width]
    bench.peak_speed(1, lambda: (bench.tick(), widths.append(bench.width)))
    assert min(widths) > widths[0] - 0.005
    assert np.abs(np.diff(widths)).max() / 0.025 <= bench.simulation.arm.gripper.speed


def test_a_release_opens_the_fingers_and_moves_nothing_else(bench):
    bench.grasp(goal_for("cup"))
    assert bench.server.release(bench.now) == ""
    assert bench.peak_speed(3) < 0.01
    assert bench.width == pytest.approx(bench.simulation.arm.gripper.opening, abs=0.002)


def test_a_release_during_a_grasp_ends_it(bench):
    trial = bench.interrupt("cup", "lift", lambda: bench.server.release(bench.now), 0.1)
    assert trial.outcome == Outcome.ABORTED
    bench.wait(3)
    assert bench.heights()["cup"] < 0.01


def test_a_release_that_waited_out_a_stall_is_refused(bench):
    bench.grasp(goal_for("cup"))
    bench.stall(2)
    assert "ask again" in bench.server.release(bench.now)
    bench.wait(2)
    assert bench.heights()["cup"] > 0.15


def test_a_hand_at_the_target_rejects_the_goal_and_blocks_nothing_once_it_has_gone(bench):
    x, y, _ = things()["cup"].centre
    assert bench.grasp(goal_for("cup", hand_at(x + 0.08, y))).outcome == Outcome.REJECTED
    assert not bench.sent
    assert bench.grasp(goal_for("cup")).outcome == Outcome.SUCCEEDED


@pytest.mark.parametrize("phase", ["approach", "descend", "lift"])
def test_a_hand_that_enters_the_rest_of_the_path_stops_the_arm(bench, phase):
    x, y, _ = bench.simulation.arm.present

    def reach_in():
        bench.people = (hand_at(x, y),)

    trial = bench.interrupt("cup", phase, reach_in, 0.1)
    assert (trial.outcome, trial.reason) == (
        Outcome.ABORTED,
        "A hand or a person is in the arm's path.",
    )
    assert bench.now - bench.interrupted_at < 0.06


def test_a_hand_that_rests_well_aside_stops_nothing(bench):
    bench.people = (hand_at(0.85, -0.45),)
    assert bench.grasp(goal_for("cup", *bench.people)).outcome == Outcome.SUCCEEDED


def test_a_head_that_leans_towards_the_path_stops_the_arm(bench):
    def lean():
        bench.head = tuple(np.add(HEAD, (-0.11, 0, -0.04)))

    assert "wearer's head" in bench.interrupt("cup", "descend", lean).reason


def after_the_cup_was_taken_out(bench, *extra):
    assert bench.grasp(goal_for("cup", *extra)).outcome == Outcome.SUCCEEDED
    take_the_cup_out(bench)
    bench.wait(1.5)


def is_planned(bench, target, *obstacles):
    plan = bench.server.start(GraspGoal(target, obstacles, HEAD), bench.now, print)
    planned = plan.exception() is None
    bench.cancel()
    return planned


@pytest.mark.parametrize("shift_m", [0.02, 0.05, 0.08, 0.12])
def test_an_object_that_has_moved_is_not_blocked_by_where_it_stood(bench, shift_m):
    after_the_cup_was_taken_out(bench)
    apple = things()["apple"]
    assert is_planned(bench, replace(apple, centre=tuple(np.add(apple.centre, (0, shift_m, 0)))))


def test_an_object_that_is_no_longer_listed_blocks_for_a_while_and_not_for_ever(bench):
    after_the_cup_was_taken_out(bench, LocatedObject(8, "box", (0.4, -0.4, 0.1), (0.2,) * 3))
    orange = LocatedObject(9, "orange", (0.4, -0.29, 0.035), (0.07,) * 3)
    assert not is_planned(bench, orange)
    bench.wait(OUT_OF_VIEW_S)
    assert is_planned(bench, orange)


def test_the_cup_in_the_fingers_does_not_explain_away_another_that_is_hidden():
    memory, cup = ObstacleMemory(), things()["cup"]
    hidden, in_air = replace(cup, centre=(0.4, 0.1, 0.05)), replace(cup, centre=(0.2, 0, 0.05))
    memory.keep([hidden], 0.0)
    goal = GraspGoal(things()["apple"], (in_air,), HEAD)
    assert memory.unlisted(goal, cup, lambda _: True, 1.0) == [hidden]


@pytest.mark.parametrize("what", ["head", "people"])
def test_a_place_that_is_no_number_is_not_taken_to_be_clear(bench, what):
    unknown = {"head": (np.nan, 0, 0), "people": (hand_at(np.nan, 0),)}[what]
    trial = bench.interrupt("cup", "approach", lambda: setattr(bench, what, unknown))
    assert trial.outcome == Outcome.ABORTED


def test_fingers_that_are_found_fully_closed_are_empty_and_hold_up_no_goal(bench):
    bench.grasp(goal_for("cup"))
    take_the_cup_out(bench)
    bench.stall(2)
    bench.report()
    assert is_planned(bench, things()["apple"])
