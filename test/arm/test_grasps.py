"""The server's stage against the physics."""

from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.limits import FRESH_TO_MOVE_S, HORIZON_S
from girsdf_ros.arm.records import GraspGoal, Heartbeat, Outcome
from girsdf_ros.arm.server.stage import TICK_S, GraspServer
from girsdf_ros.sim.arm.stage import located
from girsdf_ros.sim.arm.trial import Rig
from girsdf_ros.sim.table import layout
from test.arm.bench import PHASES, Bench
from test.arm.rig import HEAD, goal_for, things


@pytest.fixture
def bench():
    return Bench()


def lifted(trial):
    return [key for key, height in trial.rose.items() if height > 0.01]


def test_the_cup_is_presented_in_time_within_the_speed_limits_and_stays_held(bench):
    assert not bench.sent
    tips, speeds = [], []

    def watch():
        tips.append(bench.tip())
        speeds.append(bench.simulation.velocities[:6].copy())

    trial, arm = bench.grasp(goal_for("cup"), watch), bench.simulation.arm
    assert trial.outcome == Outcome.SUCCEEDED
    assert trial.seconds < 7
    assert bench.simulation.objects()[0].centre == pytest.approx((0.64, 0, 0.25), abs=0.02)
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / TICK_S <= arm.tool_speed
    assert (np.abs(speeds).max(axis=0) <= [joint.speed for joint in arm.joints]).all()
    count = len(bench.sent)
    bench.wait(60)
    assert bench.heights()["cup"] > 0.19
    assert len(bench.sent) == count


def test_each_grasp_first_puts_the_last_object_back(bench):
    for label in ("cup", "apple", "bottle", "banana", "banana", "cup"):
        assert bench.grasp(goal_for(label)).outcome == Outcome.SUCCEEDED
        for item in bench.simulation.objects():
            if item.label != label:
                assert item.centre == pytest.approx(things()[item.label].centre, abs=0.025)
        assert bench.heights()[label] > 0.15


@pytest.mark.parametrize("seed", range(1000, 1006))
def test_on_a_crowded_table_with_errors_in_the_goal_only_the_target_moves(seed):
    rng = np.random.default_rng(seed)
    laid = layout.lay_table(rng)
    items = [
        replace(
            item,
            centre=tuple(item.centre + rng.normal(0, 0.004, 3)),
            size=tuple(np.multiply(item.size, rng.uniform(0.9, 1.1))),
            uncertainty=0.005,
        )
        for item in map(located, laid)
    ]
    target = next(o for o in items if o.label in ("apple", "banana", "bottle", "box", "can", "cup"))
    trial = Rig(laid).grasp(GraspGoal(target, tuple(o for o in items if o != target), HEAD))
    assert trial.outcome == Outcome.SUCCEEDED, trial.reason
    assert lifted(trial) == [target.id]
    assert [key for key, distance in trial.moved.items() if distance > 0.002] == [target.id]


def test_fingers_that_close_on_nothing_have_missed_and_the_next_grasp_works(bench):
    trial = bench.grasp(goal_for("cup", centre=(0.5, 0.05, 0.05), size=(0.06, 0.06, 0.1)))
    assert (trial.outcome, trial.reason) == (Outcome.MISSED, "The fingers closed on nothing.")
    assert lifted(bench.grasp(goal_for("apple"))) == [things()["apple"].id]


def test_an_object_too_heavy_for_the_fingers_friction_is_missed(bench):
    def weigh_down():
        bench.simulation.data.xfrc_applied[bench.simulation.model.body("object 0").id, 2] = -70

    trial = bench.interrupt("cup", "lift", weigh_down, TICK_S)
    assert (trial.outcome, lifted(trial)) == (Outcome.MISSED, [])
    assert "lost the object" in trial.reason


@pytest.mark.parametrize(
    ("wire", "timeout_s", "reason"),
    [
        ("go", 0, "asked to"),
        ("heartbeat", 0.3, "No heartbeat"),
        ("trajectory", 1.0, "stalled"),
    ],
)
def test_a_stop_is_sent_at_once_keeps_the_grip_and_never_resumes(bench, wire, timeout_s, reason):
    trial = bench.interrupt("bottle", "present", lambda: bench.cut.add(wire))
    assert trial.outcome == Outcome.ABORTED
    assert reason in trial.reason
    sent_at, key, stop = bench.sent[-1]
    assert sent_at - bench.interrupted_at < timeout_s + 2 * TICK_S
    assert (key, len(stop.times), stop.velocities.any()) == ("trajectory", 1, False)

    stopped_at, count = bench.tip(), len(bench.sent)
    bench.cut.clear()
    bench.wait(3)
    assert np.linalg.norm(bench.tip() - stopped_at) < 0.02
    assert len(bench.sent) == count
    assert bench.heights()["bottle"] > 0.04


def test_without_joint_states_nothing_more_is_sent_and_the_arm_rests_by_itself(bench):
    trial = bench.interrupt("bottle", "present", lambda: bench.cut.add("joints"))
    assert trial.outcome == Outcome.ABORTED
    assert "stale" in trial.reason
    assert bench.now - bench.interrupted_at < 0.25 + 2 * TICK_S
    assert bench.sent[-1][0] - bench.interrupted_at <= FRESH_TO_MOVE_S + 1e-9
    bench.wait(bench.interrupted_at + HORIZON_S + 0.1 - bench.now)
    rest = bench.tip()
    bench.cut.clear()
    bench.wait(3)
    assert np.linalg.norm(bench.tip() - rest) < 0.002
    assert bench.heights()["bottle"] > 0.04


@pytest.mark.parametrize("wire", ["go", "heartbeat", "joints"])
def test_without_a_fresh_go_and_fresh_joints_a_goal_is_rejected_and_nothing_is_sent(bench, wire):
    bench.cut.add(wire)
    bench.wait(0.5)
    bench.server.hear_heartbeat("another graph", Heartbeat(True), bench.now)
    assert bench.grasp(goal_for("cup")).outcome == Outcome.REJECTED
    assert not bench.sent


def test_a_stop_during_planning_sends_nothing(bench):
    results = []
    bench.server.start(goal_for("cup"), bench.now, results.append).result()
    bench.server.hear_heartbeat("", Heartbeat(False), bench.now)
    bench.wait(1)
    assert [result.outcome for result in results] == [Outcome.ABORTED]
    assert not bench.sent


def test_an_arm_whose_server_dies_comes_to_rest_within_half_a_second(bench):
    bench.server.start(goal_for("apple"), bench.now, print).result()
    bench.wait(0.5)
    assert np.abs(bench.simulation.velocities[:6]).max() > 0.1
    died_at = bench.tip()
    bench.simulation.advance(bench.now + HORIZON_S)
    bench.simulation.advance(bench.now + 0.5)
    assert np.abs(bench.simulation.velocities).max() < 0.01
    assert np.linalg.norm(bench.tip() - died_at) < 0.09


@pytest.mark.parametrize(
    ("jams_in", "outcome", "reason"),
    [
        ("approach", Outcome.ABORTED, "The fingers were blocked in approach, and let go."),
        ("descend", Outcome.TIMED_OUT, "The gripper did not finish close by its deadline."),
    ],
)
def test_a_gripper_that_does_not_answer_ends_the_grasp(bench, jams_in, outcome, reason):
    trial = bench.interrupt("apple", jams_in, lambda: bench.cut.add("gripper"), TICK_S)
    assert (trial.outcome, trial.reason) == (outcome, reason)


def test_an_arm_that_never_quite_arrives_times_out(bench):
    bench.simulation.data.qfrc_applied[0] = 140
    trial = bench.grasp(goal_for("cup"))
    assert trial.outcome == Outcome.TIMED_OUT
    assert trial.reason == "The arm did not finish approach by its deadline."


@pytest.mark.parametrize("phase", [*PHASES, "put back", "release"])
def test_after_a_stop_in_any_phase_the_next_goal_works_and_drops_nothing(bench, phase):
    if phase not in PHASES:
        bench.grasp(goal_for("apple"))
    assert bench.interrupt("bottle", phase, bench.cancel, 0.3).outcome == Outcome.CANCELLED
    bench.wait(1)
    falls = []
    trial = bench.grasp(
        goal_for("cup"), lambda: falls.append(bench.simulation.data.qvel[10::6].min())
    )
    assert trial.outcome == Outcome.SUCCEEDED, trial.reason
    assert min(falls) > -0.3
    for item in bench.simulation.objects()[1:]:
        assert item.centre == pytest.approx(things()[item.label].centre, abs=0.015)


def test_a_restarted_server_does_not_open_fingers_that_hold_something(bench):
    bench.grasp(goal_for("cup"))
    bench.server = GraspServer(bench.simulation.arm, bench.settings, bench.send)
    bench.sent.clear()
    bench.wait(0.1)
    trial = bench.grasp(goal_for("apple"))
    assert trial.outcome == Outcome.REJECTED
    assert "open the gripper fully" in trial.reason
    assert not bench.sent


def test_an_object_that_was_taken_out_of_the_fingers_is_not_put_back(bench):
    bench.grasp(goal_for("cup"))
    bench.simulation.data.qpos[8:11] = (0.9, 0.45, 0.05)
    bench.simulation.wake(bench.now)
    bench.wait(1.5)
    phases = set()
    trial = bench.grasp(goal_for("apple"), lambda: phases.add(bench.server.feedback(bench.now)[0]))
    assert trial.outcome == Outcome.SUCCEEDED
    assert "put back" not in phases
