import json
import re

import numpy as np
import pytest
import yaml

from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.core.errors import UserError
from test.graph import girsdf, read_rows
from test.scenes import write_table_recording

PX_PER_DEG = 766.3 * np.pi / 180
# Four cups 6 degrees apart.
CUPS = {n: ("cup", (300 + 80 * n, 500, 360 + 80 * n, 560)) for n in range(4)}


def prompted(folder, offset_px, subject="P1", trials=8):
    """Three-second looks at each cup in turn, with the tracker off by `offset_px`."""
    cups = [n % 4 for n in range(trials)]
    looks = [(np.add((330 + 80 * n, 530), offset_px), 3) for n in cups]
    write_table_recording(folder, looks, CUPS)
    rows = [f"{3 * n},{3 * n + 3},{cup},{['grasp', 'view'][n % 2]}" for n, cup in enumerate(cups)]
    (folder / "trials.csv").write_text("\n".join(["start,end,object_id,action", *rows]))
    about = {"width": 1088, "height": 1080, "subject": subject}
    (folder / "recording.json").write_text(json.dumps(about))
    return folder


def test_a_profile_takes_out_the_offset_that_named_the_wrong_cup(tmp_path):
    source, profile = prompted(tmp_path / "in", (55, -20)), tmp_path / "p1.yaml"
    done = girsdf("calibrate", source, "--out", profile)
    before, after = map(float, re.findall(r"([\d.]+) deg (?:before|after)", done.stdout))
    assert before == pytest.approx(np.hypot(55, 20) / PX_PER_DEG, abs=0.1)
    assert after < 0.1

    values = yaml.safe_load(profile.read_text())
    assert values["girsdf_profile"] == 1
    assert values["offset_x_deg"] == pytest.approx(-55 / PX_PER_DEG, abs=0.05)
    assert values["offset_y_deg"] == pytest.approx(20 / PX_PER_DEG, abs=0.05)
    assert values["gaze_error_deg"] == 1.0
    # This wearer's views are as steady as grasps, so only a longer dwell tells them apart.
    assert values["grasp_dwell_s"] > 2

    for options, first_target in [
        ([], "1"),
        (["--profile", profile], "0"),
        (["--profile", profile, "--model", "gazeemd"], "0"),
    ]:
        assert girsdf("run", source, "--out", tmp_path / "a.csv", *options).returncode == 0
        assert read_rows(tmp_path / "a.csv")[60]["object_id"] == first_target


@pytest.mark.parametrize(
    ("recordings", "cause"),
    [
        ([{"offset_px": (0, 0), "trials": 3}], "Only 3"),
        ([{"offset_px": (0, 400)}], "too far"),
        ([{"offset_px": (0, 0)}, {"offset_px": (0, 0), "subject": "P2"}], "P1 and P2"),
    ],
)
def test_looks_that_cannot_give_a_profile_are_refused(tmp_path, recordings, cause):
    sources = [prompted(tmp_path / str(n), **given) for n, given in enumerate(recordings)]
    done = girsdf("calibrate", *sources, "--out", tmp_path / "p.yaml")
    assert cause in done.stderr
    assert not (tmp_path / "p.yaml").exists()


def test_a_profile_of_format_1_opens_whole(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "girsdf_profile: 1\nsubject: P1\noffset_x_deg: -1.5\noffset_y_deg: 0.5\n"
        "gaze_error_deg: 1.2\nsteady_deg: 1.0\ngrasp_dwell_s: 0.9\nemd_thresholds: cup=2.5\n"
    )
    assert read_profile(tmp_path / "p.yaml") == {
        "eye_tracker.offset_x_deg": "-1.5",
        "eye_tracker.offset_y_deg": "0.5",
        "gaze_yolo.gaze_error_deg": "1.2",
        "gaze_yolo.steady_deg": "1.0",
        "gaze_yolo.grasp_dwell_s": "0.9",
        "gaze_yolo.emd_thresholds": "cup=2.5",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("girsdf_profile: 2", "format 2"),
        ("fusion: {commit_s: 3}", "no profile"),
        ("girsdf_profile: 1\ncommit_s: 0.3", "no setting 'commit_s'"),
        ("girsdf_profile: 1\noffset_x_deg: 40", "from -15 to 15"),
    ],
)
def test_a_faulty_profile_is_refused(tmp_path, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_profile(tmp_path / "p.yaml")
