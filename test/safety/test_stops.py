"""Every cause of a stop, in the whole graph over real DDS, with the processes really killed."""

import pytest

from girsdf_ros.lab.bench.stops import measure_stop, timeouts_s, write_stares
from test.graph import new_domain

pytestmark = pytest.mark.slow


REASONS = {
    "stop topic": "arm/stop",
    "stop service": "an operator asked",
    "stop marker": "stop marker",
    "stop topic with manipulator frozen": "Stopped",
    "tags lost": "tag",
    "gaze lost": "no gaze",
    "glasses off": "glasses are off",
    "sim_arm killed": "joint states are stale",
    "arm_server killed": "server fell silent",
}


@pytest.fixture(scope="module")
def stares(tmp_path_factory):
    return write_stares(tmp_path_factory.mktemp("stares"))


@pytest.mark.parametrize("cause", timeouts_s())
def test_a_moving_arm_is_stopped_and_stays_so(cause, stares, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(new_domain()))
    stop = measure_stop(cause, stares, "stops")
    witness = stop.witness

    # Twice what a stop may be late by, so that only timeouts that add up can fail it.
    assert stop.time_s < stop.timeout_s + 0.4
    assert "lift" not in {state.phase for state in witness.states}
    if cause not in ("arm_server killed", "sim_arm killed"):
        _, last = witness.commands[-1]
        assert [any(point.velocities) for point in last.points] == [False]
    if cause != "sim_arm killed":
        assert witness.came_to_rest_at()
    if cause != "manipulator killed":
        assert witness.states[-1].state == "stopped"
        assert REASONS.get(cause, "no intention") in witness.states[-1].reason
