"""Compares two located objects. The tracker's ids do not last, so labels and places decide."""

import math

from girsdf_ros.arm import limits
from girsdf_ros.arm.records import LocatedObject


def distance_on_table(one: LocatedObject, other: LocatedObject) -> float:
    return math.dist(one.centre[:2], other.centre[:2])


def is_same_object(one: LocatedObject, other: LocatedObject) -> bool:
    return one.label == other.label and distance_on_table(one, other) < limits.SAME_OBJECT_M


def is_unmoved(old: LocatedObject, new: LocatedObject, tolerance_m: float) -> bool:
    """Stricter than `is_same_object`: the tolerance is smaller, and height counts too."""
    return is_same_object(old, new) and math.dist(old.centre, new.centre) < tolerance_m


def is_unmoved_neighbour(new: LocatedObject, old: LocatedObject) -> bool:
    """Height is ignored, since it is measured less well and a neighbour stays on the table."""
    tolerance_m = limits.NEIGHBOUR_MOVED_M + new.uncertainty + old.uncertainty
    return is_same_object(old, new) and distance_on_table(old, new) < tolerance_m


def overlap(one: LocatedObject, other: LocatedObject, rule: limits.OverlapRule) -> bool:
    """Whether they are too close to be two objects, whatever their labels."""
    narrow, wide = sorted((min(one.size[:2]), min(other.size[:2])))
    within_m = max(rule.least_m, rule.of_narrower * narrow + rule.of_wider * wide)
    return distance_on_table(one, other) < within_m
