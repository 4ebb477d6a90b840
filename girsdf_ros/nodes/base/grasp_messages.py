"""The arm's records to messages and back."""

import math
from typing import Any

from geometry_msgs import msg as geometry
from girsdf import msg
from girsdf.action import Grasp
from std_msgs.msg import Header

from girsdf_ros.arm.records import GraspGoal, Heartbeat, LocatedObject, Marker, Point, TableView
from girsdf_ros.nodes.base import messages


def _xyz(kind: Any, point: Point) -> Any:
    return kind(x=float(point[0]), y=float(point[1]), z=float(point[2]))


def _point(message: Any) -> Point:
    return message.x, message.y, message.z


def pose_message(item: LocatedObject) -> geometry.Pose:
    turn = geometry.Quaternion(z=math.sin(item.yaw / 2), w=math.cos(item.yaw / 2))
    return geometry.Pose(position=_xyz(geometry.Point, item.centre), orientation=turn)


def _shape_fields(item: LocatedObject) -> dict[str, object]:
    size = _xyz(geometry.Vector3, item.size)
    return {"label": item.label, "size": size, "uncertainty": float(item.uncertainty)}


def _located(object_id: int, pose: geometry.Pose, message: Any) -> LocatedObject:
    yaw = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
    centre, size = _point(pose.position), _point(message.size)
    return LocatedObject(object_id, message.label, centre, size, yaw, message.uncertainty)


def _object_messages(items: tuple[LocatedObject, ...]) -> list[msg.LocatedObject]:
    return [msg.LocatedObject(id=o.id, pose=pose_message(o), **_shape_fields(o)) for o in items]


def _objects(items: list[msg.LocatedObject]) -> tuple[LocatedObject, ...]:
    return tuple(_located(item.id, item.pose, item) for item in items)


def table_message(view: TableView, frame_id: str, graph_id: str) -> msg.TableView:
    return msg.TableView(
        header=messages.header(view.time, frame_id),
        graph_id=graph_id,
        problem=view.problem,
        head=_xyz(geometry.Point, view.head),
        objects=_object_messages(view.objects),
        gaze_fresh=bool(view.gaze_fresh),
        marker=int(view.marker),
        stop_look_s=float(view.stop_look_s),
        stop_seen=bool(view.stop_seen),
        pose_age_s=float(view.pose_age_s),
        obstacles_age_s=float(view.obstacles_age_s),
    )


def table_from(message: msg.TableView) -> TableView:
    return TableView(
        messages.time_of(message.header),
        message.problem,
        _point(message.head),
        _objects(message.objects),
        message.gaze_fresh,
        Marker(message.marker),
        message.stop_look_s,
        message.stop_seen,
        message.pose_age_s,
        message.obstacles_age_s,
    )


def heartbeat_message(beat: Heartbeat, graph_id: str) -> msg.Heartbeat:
    return msg.Heartbeat(
        graph_id=graph_id,
        go=beat.go,
        reason=beat.reason,
        head=_xyz(geometry.Point, beat.head),
        people=_object_messages(beat.people),
    )


def heartbeat_from(message: msg.Heartbeat) -> Heartbeat:
    return Heartbeat(message.go, message.reason, _point(message.head), _objects(message.people))


def goal_message(goal: GraspGoal, header: Header, graph_id: str) -> Grasp.Goal:
    return Grasp.Goal(
        pose=geometry.PoseStamped(header=header, pose=pose_message(goal.target)),
        obstacles=_object_messages(goal.obstacles),
        head=_xyz(geometry.Point, goal.head),
        graph_id=graph_id,
        **_shape_fields(goal.target),
    )


def goal_from(message: Grasp.Goal) -> GraspGoal:
    target = _located(-1, message.pose.pose, message)
    return GraspGoal(target, _objects(message.obstacles), _point(message.head))
