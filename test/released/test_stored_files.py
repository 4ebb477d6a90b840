"""Files that release 07de541 wrote, in format 1. Users have such files, so never write them again.

`girsdf convert` made both bags from made-up recordings, and `girsdf calibrate` the profile.
"""

from pathlib import Path

import numpy as np

from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.sources.recordings import open_recording
from test.graph import girsdf, read_rows

HERE = Path(__file__).parent


def test_a_stored_profile_gives_every_value():
    assert read_profile(HERE / "profile.yaml") == {
        "eye_tracker.offset_x_deg": "-4.11",
        "eye_tracker.offset_y_deg": "1.51",
        "gaze_yolo.gaze_error_deg": "1.0",
        "gaze_yolo.steady_deg": "0.56",
        "gaze_yolo.grasp_dwell_s": "2.43",
        "gaze_yolo.emd_thresholds": "cup=2.84",
    }


def test_a_stored_bag_of_objects_runs_with_a_stored_profile(tmp_path):
    options = "--profile", HERE / "profile.yaml", "--out", tmp_path / "out.csv"
    done = girsdf("run", HERE / "objects-bag", *options)
    assert (done.returncode, done.stderr) == (0, "")
    rows = read_rows(tmp_path / "out.csv")
    assert len(rows) == 103
    assert [rows[-1][key] for key in ("object_id", "label", "action")] == ["3", "cup", "grasp"]


def test_a_stored_bag_of_images_gives_its_frames_and_gaze():
    steps = list(open_recording(HERE / "video-bag").steps())
    colours = [frame.picture.to_ndarray(format="rgb24")[24, 32] for _, frame in steps]
    assert np.allclose(colours, [(200, 40 * number, 0) for number in range(4)], atol=8)
    assert np.allclose([frame.time for _, frame in steps], np.arange(4) / 30, atol=1e-4)
    gaze = np.vstack([gaze.xy for gaze, _ in steps])
    assert len(gaze) >= 3
    assert (gaze == (32, 24)).all()
