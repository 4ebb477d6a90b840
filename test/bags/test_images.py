import subprocess
import sys
from array import array

import cv2
import numpy as np
import pytest
from cv_bridge import CvBridge
from cv_bridge.boost import cv_bridge_boost
from sensor_msgs.msg import CompressedImage, Image

from girsdf_ros.nodes.base.messages import image_message
from girsdf_ros.sources.bags.images import JPEG_FORMAT, BadFrameError, to_bgr, to_jpeg
from girsdf_ros.sources.message_frames import frame_from
from test.bags.rig import COLOUR, PICTURE, jpeg, raw

NOISE = np.random.default_rng(0).integers(0, 256, (24, 30, 3), np.uint8)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)


def padded(encoding, pixels, height=None):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, 6)), constant_values=255)
    return Image(
        height=height or len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def mosaic():
    blue, green, red = COLOUR
    return np.tile(np.array([[red, green], [green, blue]], np.uint8), (120, 160))


def nv12():
    planar = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_I420)
    return np.vstack([planar[:240], planar[240:].reshape(2, -1).T.reshape(120, 320)])


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", PICTURE),
        ("8UC3", PICTURE),
        ("rgb8", PICTURE[..., ::-1]),
        ("bgra8", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA)),
        ("rgba8", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2RGBA)),
        ("rgb16", PICTURE[..., ::-1].astype("<u2") * 256),
        ("bgr16", (PICTURE.astype("u2") * 256).astype(">u2")),
        ("yuv422", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_UYVY)),
        ("yuv422_yuy2", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2YUV_YUY2)),
        ("nv12", nv12()),
        ("bayer_rggb8", mosaic()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_usual_encoding_with_padded_rows_gives_the_same_colours(encoding, pixels):
    np.testing.assert_allclose(to_bgr(padded(encoding, pixels, 240)), PICTURE, atol=2)


@pytest.mark.parametrize("encoding", ["mono8", "8UC1"])
def test_a_grey_image_stays_grey(encoding):
    np.testing.assert_array_equal(to_bgr(padded(encoding, GREY)), np.dstack([GREY] * 3))


@pytest.mark.parametrize(
    ("make", "changes", "cause"),
    [
        (raw, {"encoding": "h264"}, "its encoding, 'h264'"),
        (raw, {"encoding": "32FC1"}, "its encoding, '32FC1'"),
        (raw, {"data": array("B", bytes(99))}, "99 bytes are not 320x240 rgb8"),
        (raw, {"step": 320}, "with a step of 320"),
        (raw, {"data": array("B")}, "no data"),
        (raw, {"width": 2}, "only 2x240"),
        (jpeg, {"data": jpeg(0).data[:700]}, "corrupt"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(make, changes, cause):
    message = make(1.0)
    for name, value in changes.items():
        setattr(message, name, value)
    with pytest.raises(BadFrameError, match=cause):
        frame_from(message, 1.0, None)


class OldArray(np.ndarray):
    """NumPy has dropped this name for `tobytes`, which PyPI's cv_bridge still calls."""

    tostring = np.ndarray.tobytes


@pytest.fixture
def bridge(monkeypatch):
    # Its stand-in for the compiled module has OpenCV 4's type numbers built in.
    per_channel = cv2.CV_8UC2 - cv2.CV_8UC1
    monkeypatch.setattr(cv_bridge_boost, "CV_MAT_CNWrap", lambda kind: kind // per_channel + 1)
    return CvBridge()


def test_cv_bridge_reads_our_raw_and_compressed_images(bridge):
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(image_message(1, NOISE), "bgr8"), NOISE)
    rgb = bridge.imgmsg_to_cv2(image_message(1, NOISE), "rgb8")
    np.testing.assert_array_equal(rgb, NOISE[..., ::-1])
    compressed = CompressedImage(format=JPEG_FORMAT, data=array("B", to_jpeg(PICTURE)))
    np.testing.assert_allclose(bridge.compressed_imgmsg_to_cv2(compressed), PICTURE, atol=2)


@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "passthrough"])
def test_we_read_the_raw_images_that_cv_bridge_makes(bridge, encoding):
    pixels = NOISE[..., ::-1] if encoding == "rgb8" else NOISE
    message = bridge.cv2_to_imgmsg(pixels.view(OldArray), encoding)
    np.testing.assert_array_equal(to_bgr(message), NOISE)


def test_we_read_the_compressed_images_that_cv_bridge_makes(bridge, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(np, "array", lambda data: data.view(OldArray))
        message = bridge.cv2_to_compressed_imgmsg(NOISE, "png")
    np.testing.assert_array_equal(to_bgr(message), NOISE)


def test_no_part_of_the_topics_source_imports_cv_bridge():
    code = "import sys, girsdf_ros.nodes.parts.topics_source; sys.exit('cv_bridge' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
