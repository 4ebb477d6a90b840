"""Films a still with a turning camera."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from girsdf_ros.core.geometry import warp_points
from girsdf_ros.core.records import Pixels
from girsdf_ros.sim.table.camera import REST, SCENE_CAMERA, scene_to_still

FRAME_RATE_HZ = 30
SHUTTER = 0.7
"""The share of a frame's time for which it is exposed."""
# Chroma has half the pixels each way, centred on each square of four.
CHROMA_TO_LUMA = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])


def film(still: Pixels, heads: Rotation) -> Iterator[av.VideoFrame]:
    """Warps the still's YUV planes, which is half the work of RGB and needs no conversion."""
    planar = cv2.cvtColor(still, cv2.COLOR_RGB2YUV_I420)
    luma, chroma = planar[: len(still)], planar[len(still) :].reshape(2, len(still) // 2, -1)
    width, height = SCENE_CAMERA.width, SCENE_CAMERA.height
    homographies = np.array([scene_to_still(REST.inv() * head) for head in heads])
    centres = warp_points(np.array([width, height]) / 2, homographies)
    streaks = 2 * (SHUTTER * np.abs(np.gradient(centres, axis=0)) / 2).round().astype(int) + 1

    for homography, streak in zip(homographies, streaks.tolist(), strict=True):
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        y = cv2.warpPerspective(luma, homography, (width, height), flags=flags)
        halved = np.linalg.inv(CHROMA_TO_LUMA) @ homography @ CHROMA_TO_LUMA
        u, v = (
            cv2.warpPerspective(plane, halved, (width // 2, height // 2), flags=flags)
            for plane in chroma
        )
        planes = [cv2.blur(y, streak) if max(streak) > 1 else y, u, v]
        packed = np.concatenate([plane.reshape(-1, width) for plane in planes], dtype=np.uint8)
        yield av.VideoFrame.from_ndarray(packed, format="yuv420p")


def write_video(path: Path, frames: Iterable[av.VideoFrame], preset: str, crf: int) -> None:
    # No B-frames, as from the glasses: frames decode in the order in which they are shown.
    encoding = {"crf": str(crf), "preset": preset, "bf": "0", "g": str(2 * FRAME_RATE_HZ)}
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=FRAME_RATE_HZ, options=encoding)
        codec = stream.codec_context
        codec.width, codec.height = SCENE_CAMERA.width, SCENE_CAMERA.height
        codec.pix_fmt = "yuv420p"
        # The encoder's output depends on its thread count, which would follow the machine's cores.
        codec.thread_count = 1
        for number, frame in enumerate(frames):
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
