from dataclasses import replace

import pytest

from girsdf_ros.arm import limits
from girsdf_ros.arm.matching import is_same_object, is_unmoved, is_unmoved_neighbour, overlap
from girsdf_ros.arm.records import LocatedObject

CUP = LocatedObject(1, "cup", (0.0, 0.0, 0.05), (0.12, 0.09, 0.1))


def cup_at(x, z=0.05, **changes):
    return replace(CUP, id=2, centre=(x, 0.0, z), **changes)


@pytest.mark.parametrize(
    ("other", "same", "unmoved"),
    [
        (cup_at(0.029), True, True),
        (cup_at(0.031), True, False),
        (cup_at(0.0, z=0.09), True, False),
        (cup_at(0.041), False, False),
        (cup_at(0.0, label="can"), False, False),
        (cup_at(float("nan")), False, False),
    ],
)
def test_an_object_can_be_the_same_and_yet_have_moved(other, same, unmoved):
    assert is_same_object(CUP, other) == same
    assert is_unmoved(CUP, other, limits.TARGET_MOVED_M) == unmoved


def test_a_neighbour_that_is_only_measured_taller_has_not_moved():
    assert is_unmoved_neighbour(cup_at(0.003, z=0.07), CUP)
    assert not is_unmoved_neighbour(cup_at(0.005), CUP)


def test_no_tolerance_makes_another_object_pass_for_an_unmoved_one():
    assert not is_unmoved(CUP, cup_at(0.05), 1.0)


@pytest.mark.parametrize(
    ("rule", "width_m", "within_m"),
    [
        (limits.OVERLAP_IN_FRAMES, 0.15, 0.045),
        (limits.OVERLAP_IN_FRAMES, 0.01, 0.03),
        (limits.OVERLAP_IN_GOALS, 0.15, 0.08),
        (limits.OVERLAP_IN_GOALS, 0.01, 0.04),
    ],
)
def test_objects_of_any_label_overlap_within_a_distance_set_by_their_widths(
    rule, width_m, within_m
):
    other = {"label": "box", "size": (0.2, width_m, 0.1)}
    assert overlap(CUP, cup_at(within_m - 0.001, **other), rule)
    assert not overlap(CUP, cup_at(within_m + 0.001, **other), rule)
