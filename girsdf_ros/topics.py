"""Topic names. All are relative, so that namespaces and remapping work."""

# What the glasses give. eye_tracker publishes these, or with source `topics` subscribes to them.
IMAGE = "scene/image_raw"
COMPRESSED_IMAGE = "scene/image_raw/compressed"
CAMERA_INFO = "scene/camera_info"
GAZE = "gaze"

# From each node to the next.
SCENE = "paired_scene"
ALIGNED_GAZE = "aligned_gaze"
GAZE_MAP = "gaze_map"
OBJECTS = "objects"
INTENTION = "intention"

CAMERA_FRAME = "scene_camera"
"""The `frame_id` of every header."""
