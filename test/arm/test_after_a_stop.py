"""What a real arm meets and the simulated one does not: it hides things, and its drivers differ."""

from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.planner.kinematics import Chain
from girsdf_ros.arm.records import Heartbeat, Outcome
from girsdf_ros.arm.server.stage import TICK_S, GraspServer
from girsdf_ros.sim.arm.trial import Rig
from girsdf_ros.sim.table.objects import can, stand
from test.arm.rig import goal_for, table, things


def real(kind=Rig):
    rig = kind(table())
    rig.server = GraspServer(replace(rig.simulation.arm, simulated=False), rig.settings, rig.send)
    rig.wait(0.3)
    return rig


def stop_in(rig, phase, after_s):
    ticks = []

    def each_tick():
        ticks.extend([rig.now] * (rig.server.feedback(rig.now)[0] == phase))
        if len(ticks) * TICK_S >= after_s:
            rig.server.stop(Outcome.CANCELLED, "stop", rig.now)

    return each_tick


def test_an_object_that_the_stopped_arm_hides_is_still_avoided():
    rig = real()
    assert rig.grasp(goal_for("cup"), stop_in(rig, "descend", 0.6)).outcome is Outcome.CANCELLED
    rig.wait(0.5)
    goal = goal_for("banana")
    trial = rig.grasp(replace(goal, obstacles=tuple(o for o in goal.obstacles if o.label != "cup")))
    assert trial.moved[things()["cup"].id] < 0.005


@pytest.mark.parametrize("label", ["cup", "apple"])
def test_a_stop_while_the_fingers_close_does_not_block_the_next_grasp(label):
    rig = real()
    rig.grasp(goal_for("cup"), stop_in(rig, "close", 0.3))
    # The fingers open meanwhile.
    rig.wait(0.8)
    trial = rig.grasp(goal_for(label))
    assert trial.rose[things()[label].id] > 0.03, trial.reason


@pytest.mark.parametrize("label", ["cup", "apple"])
def test_a_cup_seen_where_the_held_one_goes_back_is_another_cup(label):
    rig = real()
    assert rig.grasp(goal_for("cup")).outcome is Outcome.SUCCEEDED
    assert "cup stands where the cup goes back" in rig.grasp(goal_for(label)).reason


class SlowGripper(Rig):
    """Its finger's state comes five times a second."""

    def report(self):
        self.server.hear_heartbeat(self.settings.graph_id, Heartbeat(True), self.now)
        joints = slice(None if round(self.now / TICK_S) % 8 == 0 else -1)
        names, positions = self.simulation.joint_names, self.simulation.positions
        self.server.hear_joints(names[joints], positions[joints], self.now)


def test_a_gripper_that_reports_slowly_neither_stalls_a_grasp_nor_makes_a_stop_lurch():
    assert real(SlowGripper).grasp(goal_for("cup")).outcome is Outcome.SUCCEEDED
    rig = real(SlowGripper)
    rig.grasp(goal_for("cup"), stop_in(rig, "approach", 0.75))
    chain, tips = Chain(rig.simulation.arm), []
    for _ in range(20):
        tips.append(chain.pose(rig.simulation.positions[:-1].copy()).position)
        rig.tick()
    speeds = np.linalg.norm(np.diff(tips, axis=0), axis=1) / TICK_S
    assert speeds.max() < 1.1 * rig.simulation.arm.tool_speed


def test_something_far_thinner_than_the_target_is_not_lifted():
    apple = next(thing for thing in table() if thing.label == "apple")
    parts = can((0.5, 0.5, 0.5))
    thin = [replace(part, points=part.points * (0.24, 0.24, 0.45)) for part in parts]
    peg = replace(apple, parts=stand(thin, *apple.centre[:2]))
    trial = Rig([peg]).grasp(replace(goal_for("apple"), obstacles=()))
    assert (trial.outcome, trial.rose[peg.object_id] < 0.005) == (Outcome.ABORTED, True)
    assert "too thin" in trial.reason
