import subprocess
import sys

import pytest

from girsdf_ros.core.errors import UserError
from girsdf_ros.sources.recordings import find_recordings, open_recording
from test.recordings import layouts
from test.recordings.reading import assert_holds, assert_refused


def test_a_folder_of_recordings_gives_each_in_order(clip, tmp_path):
    layouts.plain(clip, tmp_path / "b élève")
    layouts.native_neon(clip, tmp_path / "a")
    layouts.cloud(clip, tmp_path / "download" / "Timeseries Data + Scene Video" / "c")
    (tmp_path / "notes.txt").touch()
    assert [recording.name for recording in find_recordings(tmp_path)] == ["a", "b élève", "c"]
    assert_refused(tmp_path, "holds 3 recordings; choose one: a, b élève, download/")


def test_every_broken_recording_of_a_folder_is_named_at_once_and_the_rest_are_cleared(
    clip, tmp_path
):
    for name in "abcde":
        layouts.plain(clip, tmp_path / name)
    for name in "bd":
        (tmp_path / name / "gaze.csv").unlink()
    with pytest.raises(UserError, match=r"5 .*, 3 can be used.* out b, d\. .*/b lacks gaze\.csv"):
        find_recordings(tmp_path)


@pytest.mark.parametrize("place", [".", "Marker Mapper"])
def test_a_cloud_enrichment_is_no_recording_and_hides_none(place, clip, tmp_path):
    layouts.cloud(clip, tmp_path / "2025-01-01_10-00-00-0a1b2c3d")
    (tmp_path / place).mkdir(exist_ok=True)
    (tmp_path / place / "gaze.csv").write_text(
        "section id,recording id,timestamp [ns],gaze detected on surface\n"
    )
    assert_holds(tmp_path, clip)


def test_a_download_opens_through_its_extra_level(clip, tmp_path):
    layouts.cloud(clip, tmp_path / "2025-01-01_10-00-00-0a1b2c3d")
    layouts.plain(clip, tmp_path / "__MACOSX" / "2025-01-01_10-00-00-0a1b2c3d")
    (tmp_path / "sections.csv").touch()
    assert_holds(str(tmp_path), clip)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing", "does not exist"),
        (".", "holds no recording"),
        ("download.zip", "Unpack it"),
        ("clip.mp4", "Give a recording's folder"),
        ("x" * 300, "Check the path"),
    ],
)
def test_what_is_no_recording_is_refused(name, message, tmp_path):
    for file in ("download.zip", "clip.mp4"):
        (tmp_path / file).touch()
    assert_refused(tmp_path / name, message)


def test_a_folder_named_like_a_url_is_read_from_disk(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layouts.plain(clip, tmp_path / "take:1")
    assert_holds("take:1", clip)


def test_demo_means_the_bundled_recording_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    camera = next(open_recording("demo").frames()).camera
    assert (camera.width, camera.height) == (1088, 1080)


def test_opening_a_recording_loads_no_other_formats_library(clip, tmp_path):
    code = (
        "import sys; from girsdf_ros.sources.recordings import open_recording;"
        "open_recording(sys.argv[1]); print({'rosbags', 'pandas', 'rclpy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, layouts.plain(clip, tmp_path)]
    assert subprocess.check_output(command, text=True).strip() == "set()"
