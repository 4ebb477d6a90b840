"""What the arm's nodes hand to each other. Lengths are metres, in the arm's base frame, z up."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from girsdf_ros.core.records import Floats

Point = tuple[float, float, float]

PERSON = "person"
"""The label of a block of space that a hand or a person may occupy."""


def command_id(graph_id: str, simulated: bool) -> str:
    """The id on goals and heartbeats. A simulated arm's manipulator needs no operator and no
    confirmation, so its id differs, and no real arm's server obeys it."""
    return f"sim/{graph_id}" if simulated else graph_id


@dataclass(frozen=True)
class LocatedObject:
    """See msg/LocatedObject.msg. `yaw` is in radians, from the base's x axis to the object's."""

    id: int
    label: str
    centre: Point
    size: Point
    yaw: float = 0.0
    uncertainty: float = 0.0


def yaw_axes(yaw: float) -> Floats:
    """The turned x and y axes as columns, so `xy @ yaw_axes(yaw)` measures along them."""
    return np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])


def people_among(objects: Iterable[LocatedObject]) -> tuple[LocatedObject, ...]:
    return tuple(item for item in objects if item.label == PERSON)


def things_among(objects: Iterable[LocatedObject]) -> tuple[LocatedObject, ...]:
    return tuple(item for item in objects if item.label != PERSON)


class Marker(IntEnum):
    NONE = 0
    CONFIRM = 1
    STOP = 2

    @classmethod
    def _missing_(cls, value: object) -> "Marker":
        return cls.NONE


@dataclass(frozen=True)
class TableView:
    """See msg/TableView.msg."""

    time: float
    problem: str = ""
    head: Point = (0.0, 0.0, 0.0)
    objects: tuple[LocatedObject, ...] = ()
    gaze_fresh: bool = False
    marker: Marker = Marker.NONE
    stop_look_s: float = 0.0
    stop_seen: bool = False
    pose_age_s: float = 0.0
    obstacles_age_s: float = 0.0


@dataclass(frozen=True)
class GraspGoal:
    """See action/Grasp.action."""

    target: LocatedObject
    obstacles: tuple[LocatedObject, ...]
    head: Point


@dataclass(frozen=True)
class Heartbeat:
    """See msg/Heartbeat.msg."""

    go: bool
    reason: str = ""
    head: Point = (0.0, 0.0, 0.0)
    people: tuple[LocatedObject, ...] = ()


class Outcome(IntEnum):
    """See action/Grasp.action."""

    ABORTED = 0
    SUCCEEDED = 1
    MISSED = 2
    REJECTED = 3
    CANCELLED = 4
    TIMED_OUT = 5
