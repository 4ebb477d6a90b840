"""The message types that bags and input topics hold."""

from functools import cache
from typing import TYPE_CHECKING

from girsdf_ros.core.files.paths import share_folder

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
GAZE = "girsdf/msg/Gaze"
POINT = "geometry_msgs/msg/PointStamped"
OBJECTS = "girsdf/msg/ScoredObjects"
INTENTION = "girsdf/msg/Intention"
NUMBER = "std_msgs/msg/Float64"

IMAGES = (COMPRESSED_IMAGE, IMAGE)
FRAMES = (*IMAGES, OBJECTS)
GAZES = (GAZE, POINT)


@cache
def typestore() -> "Typestore":
    """Jazzy's types and ours."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted((share_folder() / "msg").glob("*.msg")):
        store.register(get_types_from_msg(path.read_text("utf-8"), f"girsdf/msg/{path.stem}"))
    return store
