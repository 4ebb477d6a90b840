"""A box of a hand or a person becomes room that holds them, wherever on that line of sight."""

import math
from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.arm.limits import MISSING_S
from girsdf_ros.arm.locator.others import OtherObjects
from girsdf_ros.arm.planner.shapes import Prism, box_surface
from girsdf_ros.arm.records import people_among, things_among
from girsdf_ros.core.records import ScoredObjects
from test.locator.rig import Session, Shot

SHOT = Shot()
TABLE = SHOT.picture()


def hand(x, y, z=0.0):
    return box_surface((x - 0.09, y - 0.04, z), (x + 0.09, y + 0.04, z + 0.03), 0.02)


def room_for(points, label="person", session=None):
    view = (session or Session()).frame(SHOT, TABLE, others=[SHOT.seen(-1, label, [points])])
    assert not things_among(view.objects)
    return people_among(view.objects)


def gaps(blocks, points):
    return np.min([Prism(b, 0, 0).distance(np.array(points)) for b in blocks], axis=0)


@pytest.mark.parametrize("label", ["person", "Hand", "human_arm"])
@pytest.mark.parametrize(
    "place", [(0.5, 0, 0), (0.3, 0.25, 0), (0.7, -0.15, 0), (0.5, 0.1, 0.1), (0.55, -0.1, 0.22)]
)
def test_a_hand_on_or_over_the_table_is_inside_its_room(label, place):
    blocks = room_for(hand(*place), label)
    assert gaps(blocks, hand(*place)).max() < 0.01
    assert len({block.id for block in blocks if block.id < 0}) == len(blocks)


def test_a_hand_at_the_side_leaves_the_middle_of_the_table_free():
    assert gaps(room_for(hand(0.65, -0.3)), [(0.5, 0, 0.1), (0.64, 0, 0.2)]).min() > 0.1


def test_someone_who_stands_beyond_the_table_is_not_taken_to_be_over_it():
    body = box_surface((-0.35, 0.2, 0), (-0.2, 0.5, 0.9), 0.05)
    blocks = room_for(body)
    assert gaps(blocks, [(-0.2, 0.35, 0.2)]) < 0
    assert gaps(blocks, [(0.0, 0, 0.2), (0.4, 0.1, 0.2)]).min() > 0.1


@pytest.mark.parametrize("x", [-0.3, -0.6, -1.5, -3])
def test_someone_seated_across_the_table_leaves_it_free(x):
    """The table's far edge cuts their box."""
    body = box_surface((x - 0.2, -0.25, 0), (x, 0.25, 0.5), 0.05)
    assert all(
        gaps([block], [(0.0, 0, 0.2), (0.5, 0, 0.2)]).min() > 0.1 for block in room_for(body)
    )


def test_a_hand_that_the_detector_loses_counts_for_three_seconds():
    session = Session()
    room_for(hand(0.5, 0), session=session)
    there = [bool(view.objects) for view in session.frames(20, SHOT, TABLE)]
    assert 0.2 * there.index(False) == pytest.approx(MISSING_S, abs=0.21)


def test_a_hand_that_moves_slowly_leaves_no_trail():
    session = Session()
    counts = {len(room_for(hand(0.5, y), session=session)) for y in np.arange(-0.2, 0.2, 0.01)}
    assert counts == {3}


def test_the_list_of_others_is_as_old_as_its_newest_frame():
    others = OtherObjects()

    def frame(time, *objects):
        return ScoredObjects(SHOT.info(time), objects, True)

    assert others.join(frame(1.0))[1] == math.inf
    person = SHOT.seen(-1, "person", [hand(0.5, 0)])
    others.take(frame(1.0, person))
    others.take(frame(0.9))
    assert others.join(frame(1.25)) == (replace(frame(1.25), others=(person,)), 0.25)
    assert others.join(frame(1.5)) == (frame(1.5), 0.5)
