"""A wearer's calibrated gaze error can only make the markers safer."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from girsdf_ros.arm.locator.cards import MARKER_CARD_M
from girsdf_ros.arm.records import Marker
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.profile import read_profile, write_profile
from girsdf_ros.core.records import SceneObject
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.sim.arm_scenes import arm_scene
from girsdf_ros.sim.locating import locate
from girsdf_ros.sim.table.camera import EYE, SCENE_CAMERA, orientation
from girsdf_ros.sim.table.sheets import MARKER_SPOTS
from test.arm.rig import node_command
from test.graph import new_domain, ros_node, running, wait_until
from test.locator.rig import CONFIRM_AT, STOP_AT, Session
from test.locator.test_node import Graph
from test.locator.test_stop_marker import NEEDED_S, SHOT, TABLE, reported_s


def above(card_at, degrees):
    """The pixel that is so far above the card's far edge."""
    edge = SHOT.pixels(card_at - np.array([MARKER_CARD_M / 2, 0, 0]))[0]
    return edge - (0, SHOT.info(0).pixels(degrees))


def marker_at(gaze, error_deg, found=()):
    return Session(gaze_error_deg=error_deg).frame(SHOT, TABLE, found, gaze).marker


@pytest.fixture
def profile(tmp_path):
    write_profile(tmp_path / "profile.yaml", "P1", {"gaze_error_deg": 6.0})
    return read_profile(tmp_path / "profile.yaml")


@pytest.mark.parametrize(("error_deg", "reach_deg"), [(0.2, 3), (3, 3), (6, 6), (10, 10)])
def test_stop_reaches_as_far_as_the_error_and_at_least_three_degrees(error_deg, reach_deg):
    inside, outside = above(STOP_AT, reach_deg - 0.3), above(STOP_AT, reach_deg + 0.3)
    assert marker_at(inside, error_deg) == Marker.STOP
    assert marker_at(outside, error_deg) == Marker.NONE
    assert reported_s(lambda _: inside, gaze_error_deg=error_deg)[0] >= NEEDED_S
    assert reported_s(lambda _: outside, gaze_error_deg=error_deg)[0] == 0


@pytest.mark.parametrize("error_deg", [0.2, 3, 10])
def test_confirm_reaches_no_further_whatever_the_error(error_deg):
    assert marker_at(above(CONFIRM_AT, -0.5), error_deg) == Marker.CONFIRM
    assert marker_at(above(CONFIRM_AT, 0.5), error_deg) == Marker.NONE


@pytest.mark.parametrize(("error_deg", "clearance_deg"), [(0.2, 2), (3, 2), (6, 5)])
def test_a_larger_error_needs_more_room_between_a_confirmation_and_an_object(
    error_deg, clearance_deg
):
    x, y = above(CONFIRM_AT, -0.5)
    for more_deg, marker in ((-0.3, Marker.NONE), (0.3, Marker.CONFIRM)):
        foot = y - SHOT.info(0).pixels(clearance_deg + more_deg)
        cup = SceneObject(1, "cup", (x - 50, foot - 100, x + 50, foot))
        assert marker_at((x, y), error_deg, [cup]) == marker


@pytest.mark.slow
def test_a_profile_widens_the_stop_marker_in_the_node(profile, tmp_path):
    given = {"eye_tracker.source": "demo", "manipulator.arm": "sim", **profile}
    error_deg = plan_graph(given).parameters["locator"]["gaze_error_deg"]
    domain, command = new_domain(), node_command("locator", gaze_error_deg=error_deg)
    with running(command, domain, tmp_path / "log"), ros_node(domain) as node:
        graph = Graph(node)
        graph.gaze = above(STOP_AT, 5)
        wait_until(lambda: graph.ask(1, "ours").objects)
        assert graph.ask(1, "ours").marker == Marker.STOP


def test_a_profile_widens_the_stop_marker_offline(profile):
    scene = arm_scene(1004)
    edge = np.add(MARKER_SPOTS[Marker.STOP], (0, MARKER_CARD_M / 2, 0))
    pixel = SCENE_CAMERA.project(orientation(scene.head_deg[0]).inv().apply(edge - EYE))
    beside = np.tile(pixel - (0, SHOT.info(0).pixels(4.5)), (len(scene.gaze_px), 1))
    steps = list(islice(replace(scene, gaze_px=beside).steps(load_settings()), 3))
    for given, marker in (({}, Marker.NONE), (profile, Marker.STOP)):
        *_, (_, view) = locate(steps, load_settings(given))
        assert view.marker == marker
