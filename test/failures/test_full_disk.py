"""A limit on file size stands in for a full disk: writes fail alike, at the same places."""

import io
import resource
import shutil
from functools import partial

import pytest

from girsdf_ros.sources.bags.writer import BagWriter
from girsdf_ros.sources.recordings import find_recordings, open_recording
from test.bags import rig
from test.graph import girsdf
from test.recordings import layouts
from test.stages.test_calibration import prompted


def with_room(size, *arguments):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    # Python would otherwise leave cut .pyc files behind.
    return girsdf(*arguments, preexec_fn=limit, env={"PYTHONDONTWRITEBYTECODE": "1"})


def assert_refused(done, path):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert f"no room to write {path}" in line


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def looks(tmp_path_factory):
    return prompted(tmp_path_factory.mktemp("looks"), (20, 0), trials=6)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = layouts.plain(clip := layouts.drawn_clip(), tmp_path_factory.mktemp("film"))
    return layouts.plain_without_video(clip, folder)


@pytest.mark.parametrize(
    ("command", "name", "room"),
    [("run", "a.csv", 1000), ("convert", "bag", 5000), ("calibrate", "p.yaml", 50)],
)
def test_nothing_is_left_and_the_next_run_succeeds(looks, tmp_path, command, name, room):
    arguments = command, looks, "--out", (out := tmp_path / "new" / name)
    assert_refused(with_room(room, *arguments), out)
    assert not contents(tmp_path)
    assert girsdf(*arguments).returncode == 0


def test_a_video_that_does_not_fit_leaves_no_table_either(film, tmp_path):
    outputs = "--out", tmp_path / "a.csv", "--video", tmp_path / "a.mp4"
    done = with_room(4000, "run", film, "--model", "gaze-yolo-demo", *outputs)
    assert_refused(done, tmp_path / "a.mp4")
    assert not contents(tmp_path)


def test_an_evaluation_that_does_not_fit_leaves_the_earlier_one_whole(looks, tmp_path):
    assert girsdf("evaluate", looks, "--model", "hitscan", "--out", tmp_path).returncode == 0
    before = contents(tmp_path)
    done = with_room(20_000, "evaluate", looks, "--model", "fixation", "--out", tmp_path)
    assert_refused(done, tmp_path / "report.html")
    assert contents(tmp_path) == before


def test_labelling_leaves_the_recording_as_it_was(film, tmp_path):
    folder = shutil.copytree(film, tmp_path / "film")
    before = contents(tmp_path)
    done = with_room(1000, "label", folder, "--export", tmp_path / "coco")
    assert_refused(done, tmp_path / "coco")
    assert contents(tmp_path) == before


def test_a_simulation_that_was_cut_short_is_finished_by_the_same_command(tmp_path):
    arguments = "simulate", "--out", tmp_path, "--subjects", 1, "--trials"
    assert girsdf(*arguments, 1).returncode == 0
    before = contents(tmp_path)
    assert_refused(with_room(50_000, *arguments, 2), tmp_path / "sim0-s00-t001")
    assert contents(tmp_path) == before
    assert "there already 1" in girsdf(*arguments, 2).stdout
    assert len(find_recordings(tmp_path)) == 2
    assert "exists already" in girsdf(*arguments, 2).stderr


def test_a_recorder_keeps_what_it_saved_even_if_room_comes_back(tmp_path):
    entries = rig.merged(
        rig.stream("image", rig.jpeg, 2, 30), rig.stream("gaze", rig.point, 2, 100)
    )
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)

    def save(bag, first, last):
        for seconds, topic, kind, data in entries:
            if first <= seconds - rig.START < last:
                bag.write(topic, kind, round(seconds * 1e9), data)
        bag.save()

    def record():
        with BagWriter(tmp_path / "bag") as bag:
            save(bag, 0, 0.99)
            size = (tmp_path / "bag" / "bag.mcap").stat().st_size
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (size + 5000, usual[1]))
                # Python would keep a smaller chunk in its buffer, and write it whole on closing.
                bag.write("padding", entries[0][2], 0, bytes(2 * io.DEFAULT_BUFFER_SIZE))
                save(bag, 0.99, 1.5)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, usual)
                save(bag, 1.5, 2)

    with pytest.raises(OSError, match="too large"):
        record()
    assert len(list(open_recording(tmp_path / "bag").frames())) == 30
