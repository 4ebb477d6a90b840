import cv2
import numpy as np
import pytest
from pupil_labs import neon_recording

from girsdf_ros.core.camera import read_scene_camera
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sources.recordings import find_recordings, open_recording
from test.recordings import layouts
from test.recordings.reading import all_gaze, assert_holds, assert_refused, checksums


@pytest.fixture(scope="module")
def neon(real_data):
    return layouts.neon_clip(real_data / "neon-native")


@pytest.fixture(scope="module")
def neon_checksums(real_data):
    return checksums(real_data / "neon-native")


def test_a_native_neon_reads_as_with_pupils_own_package(real_data, neon):
    folder = real_data / "neon-native"
    theirs, ours = neon_recording.open(folder), all_gaze(folder)
    np.testing.assert_allclose(ours.time, neon.seconds(theirs.gaze.time), 0, 1e-9)
    worn = np.asarray(theirs.worn.worn) != 0
    np.testing.assert_array_equal(ours.xy, np.where(worn[:, None], theirs.gaze.point, np.nan))
    camera = next(open_recording(folder).frames()).camera
    matrix = theirs.calibration.scene_camera_matrix
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == tuple(matrix[[0, 1, 0, 1], [0, 1, 2, 2]])
    assert camera.distortion == tuple(theirs.calibration.scene_distortion_coefficients)


@pytest.mark.parametrize("lay_out", layouts.LAYOUTS)
def test_a_real_clip_reads_the_same_in_every_format(lay_out, neon, neon_checksums, tmp_path):
    assert_holds(lay_out(neon, tmp_path), neon)
    assert checksums(tmp_path) == neon_checksums


def test_gaze_lands_on_the_circle_that_player_burnt_into_its_export(real_data):
    recording = open_recording(real_data / "invisible-player-export")
    gaze, misses = all_gaze(recording.path), []
    for frame in recording.frames():
        # The circle is green, and has the gaze in red at its centre.
        red, green, _ = cv2.split(frame.picture.to_ndarray(format="rgb24").astype(np.float32))
        around = cv2.blur(green - red, (25, 25)).clip(0)
        centre = cv2.minMaxLoc(cv2.blur(red - green, (3, 3)) * around)[3]
        nearest = gaze.xy[np.abs(gaze.time - frame.time).argmin()]
        misses.append(np.linalg.norm(centre - nearest))
    assert len(misses) == 58
    assert np.median(misses) < 3
    assert np.percentile(misses, 95) < 20, "the circle's radius"


def test_an_export_without_its_video_says_which_file_and_where_to_get_it(real_data):
    assert_refused(real_data / "invisible-cloud", r"f04c7b44_.*\.mp4.*Pupil Cloud.*Scene Video")


def test_a_real_cloud_export_reads_once_it_has_a_video(real_data, tmp_path):
    for path in (real_data / "invisible-cloud").iterdir():
        (tmp_path / path.name).symlink_to(path)
    count = len((tmp_path / "world_timestamps.csv").read_text().splitlines()) - 1
    pictures = layouts.drawn_clip(1, 1088, 1080).pictures * count
    layouts.write_video(tmp_path / "f04c7b44_0.0-17.637.mp4", pictures, np.arange(count) / 30)
    gaze = all_gaze(tmp_path)
    assert (gaze.time[0], *gaze.xy[0]) == pytest.approx((0.691076015, 629.146, 647.936), abs=1e-9)
    camera = read_scene_camera(tmp_path / "scene_camera.json")
    assert next(open_recording(tmp_path).frames()).camera == camera


def test_every_gaipat_recording_opens_with_its_labels(real_data):
    recordings = find_recordings(real_data / "gaipat")
    assert len({Labels(recording).subject() for recording in recordings}) == 22
    assert sum(len(Labels(recording).trials()) for recording in recordings) == 1149
