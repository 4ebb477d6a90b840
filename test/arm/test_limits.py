"""No command passes the limits from where the arm really is, however it was held up or slowed."""

from collections import deque
from itertools import permutations

import numpy as np
import pytest

from girsdf_ros.arm.records import Heartbeat, Outcome
from girsdf_ros.arm.server.stage import TICK_S
from test.arm.bench import Bench
from test.arm.rig import goal_for


@pytest.fixture
def bench():
    return Bench()


def under_way(bench, seconds=1.0):
    results = []
    bench.server.start(goal_for("cup"), bench.now, results.append).result()
    bench.wait(seconds)
    return results


@pytest.mark.parametrize("order", list(permutations(["queued", "joints", "heartbeat", "tick"], 3)))
def test_an_arm_that_came_to_rest_while_its_server_was_stalled_stays_there(bench, order):
    results, simulation = under_way(bench), bench.simulation
    queued = simulation.joint_names, simulation.positions.copy()
    bench.stall(1.0)
    rest, server = bench.tip(), bench.server
    for what in order:
        {
            "queued": lambda: server.hear_joints(*queued, bench.now),
            "joints": lambda: server.hear_joints(queued[0], simulation.positions, bench.now),
            "heartbeat": lambda: server.hear_heartbeat("", Heartbeat(True), bench.now),
            "tick": lambda: server.tick(bench.now),
        }[what]()
    assert bench.peak_speed(1.0) < 0.01
    assert np.linalg.norm(bench.tip() - rest) < 0.001
    assert [result.outcome for result in results] == [Outcome.ABORTED]


@pytest.mark.parametrize("stall_s", [0.05, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5])
@pytest.mark.parametrize("stops", [False, True])
def test_after_a_stall_of_any_length_nothing_is_caught_up(bench, stall_s, stops):
    under_way(bench)
    bench.stall(stall_s)
    if stops:
        bench.cancel()
    assert bench.peak_speed(1.0) <= bench.simulation.arm.tool_speed


def test_a_stop_that_was_lost_on_the_way_is_sent_again(bench):
    under_way(bench)
    bench.cut.add("trajectory")
    bench.cancel()
    bench.cut.clear()
    stopped_at = bench.tip()
    bench.wait(1)
    assert np.linalg.norm(bench.tip() - stopped_at) < 0.035


@pytest.mark.parametrize("lost_s", [0.1, 0.2, 0.3, 0.4])
@pytest.mark.parametrize("start_s", [0.6, 0.95, 1.0, 1.2])
def test_after_commands_that_were_lost_nothing_is_caught_up(bench, start_s, lost_s):
    under_way(bench, start_s)
    bench.cut.add("trajectory")
    bench.wait(lost_s)
    bench.cut.clear()
    assert bench.peak_speed(1.0) <= bench.simulation.arm.tool_speed


class ScaledController:
    """As a UR's controller under the speed slider: the clock of a trajectory runs slow, and starts
    anew with each message."""

    def __init__(self, plain):
        self._plain, self.refusal = plain, plain.refusal
        self._scale, self._clock_at_zero = 1.0, 0.0

    @property
    def ends_at(self):
        return (self._plain.ends_at - self._clock_at_zero) / self._scale

    def scale_speed(self, scale, now):
        self._clock_at_zero += (self._scale - scale) * now
        self._scale = scale

    def replace(self, trajectory, now, *start):
        self._clock_at_zero = (1 - self._scale) * now
        self._plain.replace(trajectory, now, *start)

    def sample(self, times):
        positions, velocities = self._plain.sample(self._clock_at_zero + self._scale * times)
        return positions, self._scale * velocities


def scale_speed(simulation, scale):
    """As a teach pendant's slider would. The gripper has a controller of its own."""
    controller = simulation.controllers["trajectory"]
    if not isinstance(controller, ScaledController):
        controller = simulation.controllers["trajectory"] = ScaledController(controller)
    controller.scale_speed(scale, simulation.data.time)
    simulation.wake(controller.ends_at)


def speeds_at(scale, from_s=0.0):
    bench = Bench()
    began, tips = bench.now, []

    def watch():
        if bench.now >= began + from_s:
            scale_speed(bench.simulation, scale)
            tips.append(bench.tip())

    trial = bench.grasp(goal_for("cup"), watch)
    assert trial.outcome == Outcome.SUCCEEDED, trial.reason
    assert bench.heights()["cup"] > 0.15
    return np.linalg.norm(np.diff(tips, axis=0), axis=1) / TICK_S


@pytest.mark.parametrize("scale", [0.75, 0.5, 0.25, 0.1])
def test_a_speed_slider_slows_the_arm_in_proportion_and_the_grasp_finishes(scale):
    assert speeds_at(scale).max() < 1.1 * scale * speeds_at(1.0).max()


def test_a_slider_that_is_lowered_during_a_move_slows_the_rest_of_it():
    assert speeds_at(0.25, from_s=0.8)[4:].max() < 0.25 * Bench().simulation.arm.tool_speed


def test_a_slider_that_is_raised_during_a_move_makes_no_lunge(bench):
    scale_speed(bench.simulation, 0.15)
    under_way(bench, 3.0)
    scale_speed(bench.simulation, 1.0)
    assert bench.peak_speed(2.0) <= bench.simulation.arm.tool_speed


@pytest.mark.parametrize("scale", [0.5, 0.1])
def test_a_slowed_arm_stops_within_a_centimetre(bench, scale):
    scale_speed(bench.simulation, scale)
    under_way(bench, 1.0 / scale)
    bench.cancel()
    stopped_at = bench.tip()
    bench.wait(6)
    assert np.linalg.norm(bench.tip() - stopped_at) < 0.01


@pytest.mark.parametrize("lag_ticks", [1, 2, 4])
def test_an_arm_that_is_seen_to_lag_its_commands_keeps_the_limits_and_finishes(bench, lag_ticks):
    """As with `interpolate_from_desired_state`: the controller is ahead of the joint states."""
    simulation, tips = bench.simulation, []
    states = deque([simulation.positions.copy()], maxlen=lag_ticks + 1)

    def report_late():
        states.append(simulation.positions.copy())
        bench.server.hear_joints(simulation.joint_names, states[0], bench.now)
        tips.append(bench.tip())

    bench.cut.add("joints")
    trial = bench.grasp(goal_for("cup"), report_late)
    assert trial.outcome == Outcome.SUCCEEDED, trial.reason
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / TICK_S <= simulation.arm.tool_speed
