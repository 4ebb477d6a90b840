"""Topic names. All are relative, so that namespaces and remapping work."""

# What the glasses give. eye_tracker publishes these, or with source `topics` subscribes to them.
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

# In bags only.
RECORDED_INTENTION = "recorded/intention"
"""Not `intention`: playing a bag must never put an old commit on the topic that an arm obeys."""
START_TIME = "recorded/start_time"
"""The time of the first frame on the clock of the recording that was converted."""

CAMERA_FRAME = "scene_camera"
"""The `frame_id` of every header."""
