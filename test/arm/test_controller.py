"""The stand-in refuses and interpolates as ros2_control's controller does."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from girsdf_ros.arm.planner.motion import Trajectory
from girsdf_ros.sim.arm.controller import Controller

GOOD = Trajectory(
    ("b", "a"), np.array([1.0, 2.0]), np.array([[1.0, 2], [3, 5]]), np.array([[1.0, -1], [0, 0]])
)
TIMES = np.linspace(10, 12, 21)


@pytest.fixture
def controller():
    return Controller(("a", "b"), np.zeros(2))


@pytest.mark.parametrize(
    ("changes", "starts_in_s", "reason"),
    [
        ({"joints": ("a",)}, 0, "joints"),
        ({"times": np.empty(0)}, 0, "empty"),
        ({"positions": np.zeros(3)}, 0, "lacks a value"),
        ({"velocities": np.full((2, 2), 1e-5)}, 0, "rest"),
        ({}, -2.1, "past"),
        ({"times": np.ones(2)}, 0, "increase"),
    ],
)
def test_it_refuses_what_the_real_one_refuses(controller, changes, starts_in_s, reason):
    assert not controller.refusal(GOOD, 0)
    assert reason in controller.refusal(replace(GOOD, **changes), starts_in_s)


def test_it_runs_a_cubic_from_the_measured_state_in_its_own_joint_order_and_then_holds(controller):
    controller.replace(GOOD, 10, 10, np.array([0.5, 0.2]), np.array([0.1, 0]))
    spline = CubicHermiteSpline(
        [10, 11, 12], [[0.5, 0.2], [2, 1], [5, 3]], [[0.1, 0], [-1, 1], [0, 0]]
    )
    positions, velocities = controller.sample(TIMES)
    assert positions == pytest.approx(spline(TIMES))
    assert velocities == pytest.approx(spline(TIMES, 1))
    assert controller.sample(TIMES + 5)[0][0].tolist() == [5, 3]


def test_without_velocities_it_is_linear_and_a_point_at_time_zero_is_a_jump(controller):
    sudden = replace(GOOD, times=np.array([0.0, 2.0]), velocities=np.empty((2, 0)))
    controller.replace(sudden, 10, 10, np.zeros(2), np.zeros(2))
    assert controller.sample(TIMES)[0] == pytest.approx(np.linspace([2, 1], [5, 3], 21))
