import av
import numpy as np

from girsdf_ros.core.camera import default_camera
from girsdf_ros.core.records import FrameInfo, Intention, ScoredObjects
from girsdf_ros.sources.source import Frame
from girsdf_ros.view.annotated_video import annotated_video
from girsdf_ros.view.overlay import BACKDROP


def test_a_picture_beside_the_frame_goes_to_its_right(tmp_path):
    scored = ScoredObjects(FrameInfo(0.0, 320, 240, 300.0), (), False)
    beside = np.full((240, 101, 3), (0, 0, 200), np.uint8)
    with annotated_video(tmp_path / "out.mp4") as add:
        frame = Frame(0.0, default_camera(320, 240), None)
        add(frame, np.zeros((24, 32), np.uint8), scored, Intention(0.0), beside)
    with av.open(str(tmp_path / "out.mp4")) as video:
        image = next(video.decode()).to_ndarray(format="bgr24")
    assert image.shape == (240, 420, 3)
    np.testing.assert_allclose(image[100, [100, 400]], [(BACKDROP,) * 3, (0, 0, 200)], atol=6)
