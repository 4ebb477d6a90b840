"""Gaze and a scene camera in, grasp intention out. CONTRIBUTING.md has a map of these folders.

From Python, without ROS: `from girsdf_ros import api`.
"""

import os

# These libraries report to their makers by default, and read the switch as they load. It is set
# here because every entry point imports this package first, and child processes inherit it.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0"
)
