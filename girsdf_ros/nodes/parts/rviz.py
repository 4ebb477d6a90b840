"""The table as markers for RViz."""

from dataclasses import replace

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from girsdf_ros.arm.locator.layout import Layout
from girsdf_ros.arm.records import LocatedObject, TableView
from girsdf_ros.nodes.base.grasp_messages import pose_message

STYLES = {
    "tags": (Marker.CUBE, ColorRGBA(r=0.9, g=0.9, b=0.9, a=1.0)),
    "head": (Marker.SPHERE, ColorRGBA(r=1.0, g=0.6, b=0.2, a=0.6)),
    "objects": (Marker.CUBE, ColorRGBA(r=0.2, g=0.6, b=1.0, a=0.6)),
    "labels": (Marker.TEXT_VIEW_FACING, ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)),
}
TEXT_M = 0.025


def marker_array(view: TableView, layout: Layout) -> MarkerArray:
    flat = (layout.tag_size, layout.tag_size, 0.001)
    items = {
        "tags": [
            LocatedObject(tag_id, "", (place.x, place.y, layout.table_z), flat, place.yaw)
            for tag_id, place in layout.tags.items()
        ],
        "head": [] if view.problem else [LocatedObject(0, "", view.head, (0.08, 0.08, 0.08))],
        "objects": view.objects,
        "labels": [_caption(item) for item in view.objects],
    }
    # RViz takes a zero stamp as the newest. The view's may be on a recording's clock.
    header = Header(frame_id=layout.frame)
    markers = [
        Marker(
            header=header,
            ns=name,
            id=number,
            type=kind,
            pose=pose_message(item),
            scale=Vector3(x=item.size[0], y=item.size[1], z=item.size[2]),
            color=colour,
            text=item.label,
            lifetime=Duration(sec=1),
        )
        for name, (kind, colour) in STYLES.items()
        for number, item in enumerate(items[name])
    ]
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers])


def _caption(item: LocatedObject) -> LocatedObject:
    x, y, z = item.centre
    text = f"{item.label} +-{100 * item.uncertainty:.1f}cm"
    above = (x, y, z + item.size[2] / 2 + TEXT_M)
    return replace(item, label=text, centre=above, size=(TEXT_M / 2, TEXT_M, TEXT_M))
