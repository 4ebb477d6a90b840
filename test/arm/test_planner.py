from dataclasses import replace

import mujoco
import numpy as np
import pytest

from girsdf_ros.arm.planner.grips import RejectedError
from girsdf_ros.arm.planner.kinematics import Chain
from girsdf_ros.arm.planner.plan import Planner
from girsdf_ros.arm.planner.shapes import Body
from girsdf_ros.arm.records import GraspGoal, LocatedObject
from girsdf_ros.arm.server.description import read_arm
from girsdf_ros.sim.arm.stage import HOME, Simulation
from test.arm.rig import HEAD, goal_for, things

ARM = read_arm("sim")
START = np.array([*HOME, ARM.gripper.opening])


def plan(goal, held=None, state=START, **changes):
    return Planner(replace(ARM, **changes)).plan(goal, state, held)


def standing(label, x, y, size):
    return LocatedObject(9, label, (x, y, size[2] / 2), size)


def fingertips(steps, phase):
    chain = Chain(ARM)
    states = [row for step in steps if step.phase == phase for row in step.motion.states]
    return np.array([chain.pose(row[:-1]).position for row in states])


def changed_joint(index, **changes):
    return tuple(replace(j, **changes) if i == index else j for i, j in enumerate(ARM.joints))


@pytest.mark.parametrize(
    ("goal", "changes", "reason"),
    [
        (goal_for("cup", centre=(0.6, 0.6, 0.05)), {}, "outside the workspace"),
        (goal_for("cup", centre=(1e30, 0, 0.05)), {}, "outside the workspace"),
        (goal_for("cup", centre=(1.2, 1, 0.05)), {"workspace": ((-2, 2),) * 3}, "cannot reach"),
        (goal_for("cup", centre=(np.nan, 0, 0.05)), {}, "not a number"),
        (goal_for("cup", standing("box", 0.4, np.inf, (0.1, 0.1, 0.1))), {}, "not a number"),
        (goal_for("cup", size=(120, 86, 97)), {}, "in metres"),
        (goal_for("cup", size=(0, 0, 0)), {}, "in metres"),
        (goal_for("cup", centre=(0.6, 0.1, 0.3)), {}, "does not stand on the table"),
        (goal_for("cup", size=(0.2, 0.2, 0.1)), {}, "the gripper opens 0.18"),
        (goal_for("cup", *[things()["bowl"]] * 100), {}, "over 100"),
        (replace(goal_for("cup"), head=(0, 0, 0)), {}, "where the wearer's head is"),
        (replace(goal_for("cup"), head=(0.8, 0.1, 0.3)), {}, "within 0.2 m of the wearer's head"),
        # Only the elbow passes near this head.
        (replace(goal_for("cup"), head=(0.15, 0, 1.0)), {}, "wearer's head"),
        (goal_for("apple"), {"joints": changed_joint(0, range=(-0.1, 1))}, "base_turn would pass"),
        (goal_for("banana"), {"joints": changed_joint(1, radius=0.31)}, "touch the table"),
        (goal_for("apple", standing("box", 0.48, -0.13, (0.3, 0.2, 0.3))), {}, "box leaves"),
        (goal_for("apple", standing("box", 0.48, -0.13, (0.3, 0.02, 0.3))), {}, "clear the box"),
        # Nowhere near the hand, but under the upper arm.
        (goal_for("cup", standing("pole", 0.14, 0.02, (0.03, 0.03, 1e9))), {}, "clear the pole"),
    ],
)
def test_a_goal_that_cannot_be_carried_out_safely_is_rejected_with_the_cause(goal, changes, reason):
    with pytest.raises(RejectedError, match=reason):
        plan(goal, **changes)


@pytest.mark.parametrize(("side", "across"), [((0, 0.08), 1), ((0.08, 0), 0)])
def test_the_fingers_turn_to_pass_either_side_of_a_tall_neighbour(side, across):
    can = standing("can", 0.5, 0.2, (0.066, 0.066, 0.12))
    bottle = standing("bottle", 0.5 - side[0], 0.2 + side[1], (0.068, 0.068, 0.245))
    grip = plan(GraspGoal(can, (bottle,), HEAD)).taken.grip
    assert abs(grip.pose.rotation[across, 0]) < 0.4


def test_the_carried_object_is_lifted_over_what_stands_in_its_way():
    can = standing("can", 0.6, 0.35, (0.066, 0.066, 0.12))
    wall = standing("box", 0.62, 0.17, (0.2, 0.03, 0.26))
    low, high = (fingertips(plan(GraspGoal(can, o, HEAD)).steps, "present") for o in ((), (wall,)))
    assert low[:, 2].max() < 0.25
    assert high[:, 2].min() > 0.26 + 0.024


def test_a_slow_joint_slows_the_whole_move():
    steps = plan(goal_for("apple"), joints=changed_joint(0, speed=0.05)).steps
    speeds = [step.motion.velocities(np.linspace(0, step.motion.duration, 500)) for step in steps]
    assert 0.04 < np.abs(np.concatenate(speeds)[:, 0]).max() <= 0.05


@pytest.fixture(scope="module")
def holding_cup():
    first = plan(goal_for("cup"))
    return {"held": first.taken, "state": first.steps[-1].motion.states[-1]}


@pytest.mark.parametrize("label", ["can", "cup"])
def test_nothing_is_put_down_on_what_has_taken_its_place(holding_cup, label):
    intruder = replace(things()["cup"], label=label)
    goal = GraspGoal(things()["apple"], (intruder,), HEAD)
    with pytest.raises(RejectedError, match=f"{label} stands where the cup goes back"):
        plan(goal, **holding_cup)


def test_the_held_object_seen_against_the_table_is_neither_a_target_nor_an_obstacle(holding_cup):
    held = np.add(ARM.present, (0, 0, 0.05))
    seen_at = HEAD + (held - HEAD) * (HEAD[2] - 0.05) / (HEAD[2] - held[2])
    ghost = replace(things()["cup"], centre=tuple(seen_at))
    others = (item for item in things().values() if item.label not in ("cup", "bottle"))
    goal = GraspGoal(things()["bottle"], (*others, ghost), HEAD)
    assert plan(goal, **holding_cup).steps[0].phase == "put back"
    with pytest.raises(RejectedError, match="already holding the cup"):
        plan(GraspGoal(ghost, (), HEAD), **holding_cup)


def test_the_simulated_arms_description_contains_its_model():
    simulation = Simulation([])
    model, data = simulation.model, simulation.data
    skeleton, body = Chain(ARM).skeleton(START[:-1]), Body(ARM)
    (centres,), radii, _ = body.links([skeleton])
    hand = body.hand(START[-1]) @ skeleton.tip.rotation.T + skeleton.tip.position
    ring = np.array([[np.cos(a), np.sin(a), z] for a in np.arange(12) / 2 for z in (-1, 0, 1)])
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
    for index in np.flatnonzero(model.geom_bodyid > model.body("base_link").id):
        size, is_box = model.geom_size[index], model.geom_type[index] == mujoco.mjtGeom.mjGEOM_BOX
        points = corners * size if is_box else ring * size[[0, 0, 1]]
        points = points @ data.geom_xmat[index].reshape(3, 3).T + data.geom_xpos[index]
        spheres, sizes = (hand, 0) if is_box else (centres, radii)
        outside = (np.linalg.norm(points[:, None] - spheres, axis=-1) - sizes).min(axis=1)
        assert outside.max() < 0.001, model.body(model.geom_bodyid[index]).name
