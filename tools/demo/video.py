"""Films the still, slowly and sharply."""

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.core.records import Pixels
from girsdf_ros.sim.table.camera import REST, SCENE_CAMERA, STILL_CAMERA, scene_to_still


def view(still: Pixels, head: Rotation) -> av.VideoFrame:
    """What the scene camera sees when turned to `head`."""
    width, height = SCENE_CAMERA.width, SCENE_CAMERA.height
    to_still = scene_to_still(REST.inv() * head)
    corners = np.array([[[0, 0], [width, 0], [0, height], [width, height]]], dtype=float)
    reach = cv2.perspectiveTransform(corners, to_still)
    if (reach < 0).any() or (reach > [STILL_CAMERA.width, STILL_CAMERA.height]).any():
        raise ValueError("The head turns past the edge of the still: enlarge STILL_CAMERA.")
    picture = cv2.warpPerspective(
        still,
        to_still,
        (width, height),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return av.VideoFrame.from_ndarray(np.asarray(picture, dtype=np.uint8), format="rgb24")
