"""Films the still. A camera that only turns sees a homography of it, so one render suffices."""

from pathlib import Path

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from .camera import REST, SCENE_CAMERA, STILL_CAMERA

FRAME_RATE_HZ = 30
# OpenCV counts from the centre of the first pixel, and the cameras from its corner.
CENTRE_TO_CORNER = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def view(still: NDArray[np.uint8], head: Rotation) -> NDArray[np.uint8]:
    """What the scene camera sees when turned to `head`."""
    width, height = SCENE_CAMERA.width, SCENE_CAMERA.height
    turn = (REST.inv() * head).as_matrix()
    to_still = STILL_CAMERA.matrix @ turn @ np.linalg.inv(SCENE_CAMERA.matrix)
    corners = np.array([[[0, 0], [width, 0], [0, height], [width, height]]], dtype=float)
    reach = cv2.perspectiveTransform(corners, to_still)
    if (reach < 0).any() or (reach > [STILL_CAMERA.width, STILL_CAMERA.height]).any():
        raise ValueError("The head turns past the edge of the still: enlarge STILL_CAMERA.")
    picture = cv2.warpPerspective(
        still,
        np.linalg.inv(CENTRE_TO_CORNER) @ to_still @ CENTRE_TO_CORNER,
        (width, height),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(picture, dtype=np.uint8)


def write_video(path: Path, still: NDArray[np.uint8], heads: Rotation) -> None:
    # No B-frames, as from the glasses: frames decode in the order in which they are shown.
    encoding = {"crf": "22", "preset": "slow", "bf": "0", "g": str(2 * FRAME_RATE_HZ)}
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=FRAME_RATE_HZ, options=encoding)
        stream.width, stream.height = SCENE_CAMERA.width, SCENE_CAMERA.height
        stream.pix_fmt = "yuv420p"
        for number in range(len(heads)):
            frame = av.VideoFrame.from_ndarray(view(still, heads[number]), format="rgb24")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
