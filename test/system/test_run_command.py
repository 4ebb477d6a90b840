import shutil
import signal
import time

import av
import numpy as np
import pytest

from girsdf_ros.core.files.paths import share_folder
from test.graph import GIRSDF, girsdf, new_domain, read_rows, running, wait_until
from test.scenes import APPLE, CUP, NOTHING, write_table_recording

DEMO = share_folder() / "resource" / "demo"


@pytest.fixture
def table(tmp_path):
    return write_table_recording(tmp_path / "café table", [(NOTHING, 0.5), (CUP, 3.5)])


def test_the_bundled_recording_is_small():
    assert sum(file.stat().st_size for file in DEMO.iterdir()) < 3e6


def test_the_csv_has_a_row_for_each_frame(table, tmp_path):
    out = tmp_path / "new" / "out.csv"
    assert girsdf("run", table, "--out", out).returncode == 0
    lines = out.read_text().splitlines()
    assert lines[0] == "time,object_id,label,action,p_target,p_grasp,committed,x0,y0,x1,y1"
    assert lines[1] == "0.000000,-1,,none,0.0000,0.0000,0,,,,"
    assert len(lines) == 122
    assert lines[-1].startswith("4.000000,3,cup,grasp,")
    assert lines[-1].endswith(",1,200.0,500.0,320.0,640.0")


def test_several_recordings_get_a_csv_each(table, tmp_path):
    other = write_table_recording(tmp_path / "v1.2", [(APPLE, 1)])
    assert girsdf("run", table, other, "--out", tmp_path / "out").returncode == 0
    assert read_rows(tmp_path / "out" / "café table.csv")[-1]["label"] == "cup"
    assert read_rows(tmp_path / "out" / "v1.2.csv")[-1]["label"] == "apple"


def test_broken_recordings_are_named_and_cost_the_others_nothing(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    for name in "abcd":
        write_table_recording(folder / name, [(CUP, 1)])
    missing_column(folder / "a")
    out.mkdir()
    (out / "c.csv").write_text("someone's notes")
    result = girsdf("run", folder, "--out", out)
    assert result.returncode == 1
    unopened, unwritten, last = result.stderr.splitlines()
    assert f"left out {folder / 'a'}:" in unopened
    assert f"left out {folder / 'c'}:" in unwritten
    assert "2 of the 4" in last
    assert [read_rows(out / f"{name}.csv")[-1]["label"] for name in "bd"] == ["cup", "cup"]


@pytest.mark.parametrize(("targets", "status"), [("botle", 1), ("cup, botle", 0)])
def test_a_misspelt_target_is_told_without_video_too(table, tmp_path, targets, status):
    result = girsdf("run", table, "--out", tmp_path / "a.csv", "--targets", targets)
    assert result.returncode == status
    assert "Did you mean bottle?" in result.stderr


def test_the_video_shows_the_commit_and_can_be_drawn_again(table, tmp_path):
    for _ in range(2):
        result = girsdf("run", table, "--out", tmp_path / "a.csv", "--video", tmp_path / "a.mp4")
        assert result.returncode == 0
    with av.open(str(tmp_path / "a.mp4")) as video:
        ends_of_the_bar = [f.to_ndarray(format="rgb24")[-4, -9] for f in video.decode(video=0)]
    committed = [row["committed"] == "1" for row in read_rows(tmp_path / "a.csv")]
    assert [np.argmax(pixel) == 1 and pixel[1] > 150 for pixel in ends_of_the_bar] == committed


def test_a_label_stays_text_in_a_spreadsheet(tmp_path):
    objects = {1: ("=1+1", (200, 500, 320, 640))}
    source = write_table_recording(tmp_path / "in", [(CUP, 1)], objects)
    girsdf("run", source, "--out", tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv")[-1]["label"] == "'=1+1"


def cut_video(folder):
    video = folder / "scene.mp4"
    video.write_bytes(video.read_bytes()[:400_000])
    return [folder]


def missing_column(folder):
    (folder / "gaze.csv").write_text("time,x\n0,1\n")
    return [folder]


def empty_folder(folder):
    (folder / "empty").mkdir()
    return [folder / "empty"]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda folder: [folder / "nowhere"], "nowhere"),
        (empty_folder, "no recording"),
        (cut_video, "scene.mp4"),
        (missing_column, "'y'"),
        (lambda folder: [folder, "--detector", folder / "gaze.csv"], "not an ONNX model"),
        (lambda folder: [folder, "--detector", "detr"], "detr-r50"),
        (lambda folder: [folder, "--set", "fusion.commit_s=0"], "from 0.3 to 30 s"),
        (lambda folder: [folder, "--detecter", "x"], "--detector"),
        (lambda folder: [folder, "demo"], "--out a folder"),
    ],
)
def test_a_mistake_ends_with_one_line_and_no_output(tmp_path, mistake, cause):
    arguments = mistake(shutil.copytree(DEMO, tmp_path / "in"))
    out = tmp_path / "out"
    result = girsdf("run", *arguments, "--out", out / "a.csv", "--video", out / "a.mp4")
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_wrong_detector_is_refused_even_where_no_video_needs_it(table, tmp_path):
    result = girsdf("run", table, "--out", tmp_path / "a.csv", "--detector", table / "gaze.csv")
    assert "not an ONNX model" in result.stderr


@pytest.mark.parametrize(
    ("out", "video"), [("gaze.csv", "a.mp4"), ("a.csv", "scene.mp4"), ("prompts.csv", "a.mp4")]
)
def test_it_does_not_write_over_a_recording(tmp_path, out, video):
    folder = shutil.copytree(DEMO, tmp_path / "in")
    result = girsdf("run", folder, "--out", folder / out, "--video", folder / video)
    assert "choose another name" in result.stderr
    assert {f.name: f.read_bytes() for f in folder.iterdir()} == {
        f.name: f.read_bytes() for f in DEMO.iterdir()
    }


def test_without_the_hub_the_first_use_says_so_and_caches_nothing(tmp_path):
    environment = {
        "XDG_CACHE_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": "1",
    }
    result = girsdf("run", "demo", "--out", tmp_path / "a.csv", env=environment)
    (line,) = result.stderr.splitlines()
    assert "Cannot download facebook/detr-resnet-50" in line
    assert not (tmp_path / "girsdf").exists()


@pytest.mark.parametrize("sources", [1, 3])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(tmp_path, number, sources):
    folders = [shutil.copytree(DEMO, tmp_path / "in" / str(n)) for n in range(sources)]
    out, log = tmp_path / "out", tmp_path / "log"
    out.mkdir()
    with running([*GIRSDF, "run", *folders, "--out", out], new_domain(), log) as process:
        wait_until(lambda: any(out.iterdir()))
        time.sleep(0.2)  # Into the work; that folder is there before it begins.
        process.send_signal(number)
        assert process.wait(60) != 0
    assert list(out.iterdir()) == []
    assert log.read_text() == ""
