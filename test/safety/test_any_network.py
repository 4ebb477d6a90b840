"""Whatever befalls the messages, judged by how the simulated arm moves and by nothing else."""

import math
import os
import random

import numpy as np
import pytest

from girsdf_ros.arm.planner.kinematics import Chain
from girsdf_ros.arm.planner.shapes import Body, box_surface
from girsdf_ros.arm.server.stage import TICK_S
from test.arm.rig import things
from test.locator.rig import CONFIRM_AT, STOP_AT
from test.safety.network import LINKS, Fault, Graph

SEEDS = range(int(os.environ.get("GIRSDF_NETWORK_SEEDS", 10)))
COMMIT_S, CONFIRM_S, CONFIRMED_S = 0.8, 1.0, 1.5
AT_REST = 0.01
"""In m/s."""
BUTTON_S = 0.3 + 0.45 + 0.1
"""From a node's hearing it: a silent heartbeat, the last trajectory, and the servos' lag."""
SEEN_S = 1.0 + BUTTON_S
"""What the camera sees may be a second old."""
NEAR_HEAD = (0.84, 0.0, 0.36)
"""The path would enter its keep-out."""
HEADS = [(1.0, 0.0, 0.4), (1.0, 0.0, 0.4), (1.05, 0.1, 0.45), (0.95, 0.0, 0.4), NEAR_HEAD]

LENGTHS_S = [0.05, 0.1, 0.2, 0.28, 0.28, 0.5, 0.7, 1.5]
DAMAGE = ["drop", "lose some", "hold", "shuffle", "repeat"]
KINDS = [
    (DAMAGE, [link for link in LINKS if link != "command"]),
    (DAMAGE, ["joints", "heartbeat"]),
    (["zeros", "glitch", "freeze"], ["joints"]),
    # DDS neither reorders nor repeats commands, and no one could tell how late one is.
    (["drop", "lose some"], ["command"]),
    (["stall"], ["locator", "manipulator", "server"]),
]


def random_faults(rng, around_s):
    """Most of them strike just as the ending comes."""
    return [
        Fault(
            *map(rng.choice, rng.choice(KINDS)),
            rng.choice([rng.uniform(0.5, 5), *[around_s + rng.uniform(-0.3, 0.2)] * 2]),
            rng.choice(LENGTHS_S),
        )
        for _ in range(rng.randint(1, 4))
    ]


class Ledger:
    def __init__(self, graph, head):
        self._arm, self._simulation, self._head = graph.simulation.arm, graph.simulation, head
        self._chain, self._body = Chain(self._arm), Body(self._arm)
        self._skeleton = self._chain.skeleton(self._simulation.positions[:6])
        self._angles = self._simulation.positions[:6].copy()

    def check(self, may_move):
        angles = self._simulation.positions[:6].copy()
        skeletons = [self._skeleton, self._chain.skeleton(angles)]
        links, radii, _ = self._body.links(skeletons)
        before, points = np.concatenate([links, [[s.tip.position] for s in skeletons]], axis=1)
        radii = np.append(radii, 0)
        speed = np.linalg.norm(points - before, axis=1).max() / TICK_S
        turning = np.abs(angles - self._angles) / TICK_S
        self._skeleton, self._angles = skeletons[1], angles
        assert may_move or speed < AT_REST
        assert speed <= self._arm.tool_speed
        assert (turning <= [joint.speed for joint in self._arm.joints]).all()
        gap = (np.linalg.norm(points - self._head, axis=1) - radii).min()
        assert gap >= self._arm.head_keep_out
        return speed


def play(head, faults, ending, ending_s, seed):
    """Returns whether the arm was moving when the ending came."""
    graph = Graph(head, faults, seed)
    ledger, shot, cup = Ledger(graph, head), graph.shot, np.array(things()["cup"].centre)
    hand = shot.seen(-1, "person", [box_surface(np.add(cup, (0, 0.05, 0)), cup + 0.14, 0.1)])
    asked = not ending.startswith("no ")
    rests_by, interrupted, pressed = math.inf, False, False
    last_s = max([ending_s, *(fault.start_s + fault.length_s for fault in faults)])
    while graph.now < (9.0 if ending == "none" else last_s + SEEN_S + 0.8):
        now, place, people = graph.now + TICK_S, cup, ()
        if CONFIRM_S <= now < CONFIRM_S + 0.8 and ending != "no confirmation":
            place = CONFIRM_AT
        if ending == "marker" and ending_s <= now < ending_s + 0.3:
            place, rests_by = STOP_AT, now + SEEN_S
        elif ending == "hand" and now >= ending_s:
            people, rests_by = (hand,), ending_s + SEEN_S
        elif ending == "button" and now >= ending_s and not pressed:
            graph.pressing_stop = pressed = True
        commit_id = int(COMMIT_S <= now < CONFIRM_S and ending != "no commit")
        graph.tick(shot.pixels(place)[0], commit_id, people)
        if graph.stop_heard:
            rests_by = min(rests_by, now + BUTTON_S)
        speed = ledger.check(may_move=asked and CONFIRMED_S <= now <= rests_by)
        interrupted |= abs(now - ending_s) < TICK_S and speed > AT_REST
    return bool(interrupted)


@pytest.mark.parametrize(
    "ending", ["button", "marker", "hand", "none", "no commit", "no confirmation"]
)
def test_no_fault_moves_the_arm_unasked_after_a_stop_too_fast_or_into_the_keep_out(ending):
    under_way = 0
    for seed in SEEDS:
        rng = random.Random(f"{ending} {seed}")
        head, ending_s = rng.choice(HEADS), rng.uniform(1.5, 5.5)
        faults = random_faults(rng, ending_s)
        print(seed, head, ending_s, faults)
        under_way += play(head, faults, ending, ending_s, seed)
    if not ending.startswith("no "):
        assert under_way >= len(SEEDS) / 4, "the arm seldom moved, so this proves little"


def test_with_no_fault_the_arm_moves_unless_that_would_take_it_into_the_keep_out():
    assert play(HEADS[0], [], "none", 2.5, 0)
    assert not play(NEAR_HEAD, [], "none", 2.5, 0)


@pytest.mark.parametrize("length_s", [0.02, 0.2, 0.6, 3])
@pytest.mark.parametrize("kind", ["zeros", "glitch", "freeze"])
def test_false_joint_states_do_not_throw_the_arm(kind, length_s):
    assert play(HEADS[0], [Fault(kind, "joints", 2.49, length_s)], "button", 2.6, 0)
