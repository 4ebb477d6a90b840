"""Each time that the safety page promises, from the cause to the simulated arm at rest."""

import numpy as np
import pytest

from girsdf_ros.arm.limits import stop_timeouts_s
from girsdf_ros.core.config.loading import load_settings
from test.arm.rig import things
from test.locator.rig import CONFIRM_AT, HEAD, STOP_AT
from test.safety.network import Fault, Graph

BEGINS_S = 2.401
"""Just after a frame that is searched for tags, while the arm is at full speed."""
BRAKING_S = 0.2
PROMISED_S = {
    "stop marker": 0.15,
    "gaze lost": 0.6,
    "frames lost": 0.3,
    "tags lost": 0.8,
    "head moved": 0.15,
    "obstacles lost": 0.3,
    "manipulator stalled": 0.3,
    "no progress": 60,
    "heartbeat lost": 0.3,
    "joint states lost": 0.25,
    "arm blocked": 0.5,
    "server dead": 0.45,
}
ELSEWHERE_S = {"people unseen": 1.5, "no answer": 3, "no feedback": 1}
FAULTS = {
    "frames lost": ("drop", "objects"),
    "tags lost": ("drop", "tags"),
    "obstacles lost": ("drop", "others"),
    "manipulator stalled": ("stall", "manipulator"),
    "heartbeat lost": ("drop", "heartbeat"),
    "joint states lost": ("drop", "joints"),
    "arm blocked": ("drop", "command"),
    "server dead": ("stall", "server"),
}
LONGER_S = {"head moved": 0.2, "joint states lost": 0.1}
"""The next search for tags; and a last trajectory, since no stop is sent without joint states."""


def test_every_timeout_is_as_promised():
    assert stop_timeouts_s(load_settings()) == PROMISED_S | ELSEWHERE_S


@pytest.mark.parametrize("cause", PROMISED_S)
def test_the_arm_rests_a_fifth_of_a_second_after_the_timeout_and_stays_so(cause):
    faults = [Fault(*FAULTS[cause], BEGINS_S, 1.5)] if cause in FAULTS else []
    began_s, timeout_s, given = BEGINS_S, PROMISED_S[cause], {}
    if cause == "no progress":
        began_s, timeout_s, given = 1.525, 1.0, {"manipulator.grasp_timeout_s": 1.0}
    graph, moving_at = Graph(HEAD, faults, given=given), []
    while graph.now < BEGINS_S + 3:
        now, place = graph.now, CONFIRM_AT if 1 <= graph.now < 1.8 else things()["cup"].centre
        begun = cause if now >= BEGINS_S - 0.002 else ""
        if begun == "head moved":
            graph.move_head((1.1, 0.1, 0.4))
        gaze = graph.shot.pixels(STOP_AT if begun == "stop marker" else place)[0]
        graph.tick(gaze * (np.nan if begun == "gaze lost" else 1), commit_id=int(0.8 <= now < 1))
        if np.abs(graph.simulation.velocities[:6]).max() > 0.02:
            moving_at.append(graph.now)
    assert began_s < moving_at[-1] <= began_s + timeout_s + BRAKING_S + LONGER_S.get(cause, 0)
    assert graph.manipulator.state == "stopped"
