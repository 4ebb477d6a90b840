"""Topic names. They are relative, so that namespaces and remapping work."""

# The glasses' data. eye_tracker publishes these, or with source `topics` subscribes to them.
IMAGE = "scene/image_raw"
COMPRESSED_IMAGE = "scene/image_raw/compressed"
CAMERA_INFO = "scene/camera_info"
GAZE = "gaze"
SCENE_OBJECTS = "scene/objects"
"""In place of images, from a recording without video."""

# From each node to the next.
SCENE = "paired_scene"
ALIGNED_GAZE = "aligned_gaze"
GAZE_MAP = "gaze_map"
OBJECTS = "objects"
INTENTION = "intention"

# Towards the arm.
TAG_VIEW = "tag_view"
OTHER_OBJECTS = "other_objects"
"""Detected objects that cannot be targets. Sent just before the same frame's `objects`."""
TABLE = "table"
TARGET_POSE = "target_pose"
MARKERS = "markers"
GRASP = "grasp"
HEARTBEAT = "grasp/heartbeat"
ARM_STATE = "arm/state"
STOP = "arm/stop"
"""Both a topic (std_msgs/Empty) and a service (std_srvs/Trigger)."""
ENABLE = "arm/enable"
RESET = "arm/reset"
RELEASE = "arm/release"
RELEASED = "arm/released"
"""The server sends this (std_msgs/Empty) when it has opened the fingers on request."""

OVERLAY = "overlay"
DIAGNOSTICS = "/diagnostics"
"""The one absolute name: ROS's tools look for it there."""

# In bags only.
RECORDED_INTENTION = "recorded/intention"
"""Not `intention`: playing a bag must never put an old commit on the topic that an arm obeys."""
START_TIME = "recorded/start_time"
"""The time of the first frame on the clock of the recording that was converted."""

CAMERA_FRAME = "scene_camera"
"""The `frame_id` of every header."""

ROS_NAME = r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*"
"""A regular expression for the name of a topic, node or namespace."""
