import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.sources.recordings import open_recording
from test.recordings import layouts
from test.recordings.reading import assert_holds, assert_refused, checksums

every_layout = pytest.mark.parametrize("lay_out", layouts.LAYOUTS)


@every_layout
def test_every_format_gives_the_same_frames_gaze_and_camera(lay_out, clip, tmp_path):
    folder = lay_out(clip, tmp_path / "essai n° 1 [été]")
    assert_holds(folder, clip)
    assert checksums(folder) == checksums(layouts.plain(clip, tmp_path / "reference"))
    recording = open_recording(folder)
    assert recording.frame_count == len(clip.frame_ns)
    assert next(recording.frames()).camera == clip.camera
    assert recording.name == "essai n° 1 [été]"


@every_layout
def test_reading_writes_nothing_and_can_be_repeated_in_another_process(lay_out, clip, tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.rglob("*")]}

    lay_out(clip, tmp_path)
    before = files()
    recording = open_recording(tmp_path)
    first, second = (
        [(len(gaze), frame.time) for gaze, frame in each.steps()]
        for each in (recording, pickle.loads(pickle.dumps(recording)))
    )
    assert first == second
    assert sum(count for count, _ in first) == (clip.gaze_ns <= clip.frame_ns[-1]).sum()
    assert files() == before


@every_layout
def test_gaze_stored_out_of_order_gives_the_same_result(lay_out, clip, tmp_path):
    order = np.random.default_rng(0).permutation(len(clip.xy))
    mixed = replace(clip, gaze_ns=clip.gaze_ns[order], xy=clip.xy[order], worn=clip.worn[order])
    assert_holds(lay_out(mixed, tmp_path), clip)


@every_layout
def test_infinite_and_undefined_gaze_is_lost(lay_out, clip, tmp_path):
    xy, worn = clip.xy.copy(), clip.worn.copy()
    xy[[1, 2, 3, 4], [0, 1, 0, 1]] = np.inf, np.nan, -np.inf, 3e38
    worn[1:5] = False
    assert_holds(lay_out(replace(clip, xy=xy), tmp_path), replace(clip, worn=worn))


@every_layout
@pytest.mark.parametrize("shift_s", [-100, 100])
def test_gaze_from_another_time_than_the_video_is_refused(lay_out, shift_s, clip, tmp_path):
    lay_out(replace(clip, gaze_ns=clip.later(shift_s).gaze_ns), tmp_path)
    assert_refused(tmp_path, "does not overlap the video")


@every_layout
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_video_is_refused(lay_out, kept, clip, tmp_path):
    (video,) = lay_out(clip, tmp_path).glob("*.mp4")
    video.write_bytes(video.read_bytes()[: int(kept * video.stat().st_size)])
    assert_refused(tmp_path, "cut short or damaged")


@every_layout
def test_a_missing_video_is_named(lay_out, clip, tmp_path):
    (video,) = lay_out(clip, tmp_path).glob("*.mp4")
    video.unlink()
    assert_refused(tmp_path, video.name[:8])


@every_layout
def test_missing_gaze_is_named(lay_out, clip, tmp_path):
    for path in lay_out(clip, tmp_path).glob("gaze*"):
        path.unlink()
    assert_refused(tmp_path, r"lacks .*gaze(\.csv| ps1\.raw|_positions\.csv)")


@pytest.mark.parametrize("lay_out", [layouts.native_neon, layouts.cloud, layouts.plain])
def test_memory_does_not_grow_with_the_length_of_gaze(lay_out, clip, tmp_path):
    def peak(count):
        gaze_ns = clip.gaze_ns[0] + np.arange(count) * 5_000_000
        xy, worn = np.resize(clip.xy, (count, 2)), np.ones(count, bool)
        folder = lay_out(replace(clip, gaze_ns=gaze_ns, xy=xy, worn=worn), tmp_path / str(count))
        tracemalloc.start()
        try:
            assert sum(map(len, open_recording(folder).gaze())) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Holding the further samples would take 24 bytes each.
    assert peak(50_000) - peak(20_000) < 30_000 * 8
