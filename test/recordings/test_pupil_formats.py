import json
import logging
from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.core.camera import INVISIBLE, NEON
from girsdf_ros.sources.recordings import open_recording
from test.recordings import layouts
from test.recordings.reading import all_gaze, assert_holds, assert_refused, checksums, frame_times


def joined(*clips):
    fields = ("frame_ns", "gaze_ns", "xy", "worn")
    arrays = {name: np.concatenate([getattr(clip, name) for clip in clips]) for name in fields}
    return replace(clips[0], **arrays)


def test_parts_are_joined_by_number_with_their_gaps(clip, tmp_path):
    parts = {1: clip, 2: clip.later(5), 10: clip.later(20)}
    for number, part in parts.items():
        layouts.native_neon(part, tmp_path, number)
    for suffix in ("mp4", "time"):
        (tmp_path / f"Neon Scene Camera v1 ps3.{suffix}").touch()
    assert_holds(tmp_path, joined(*parts.values()))


def test_a_part_without_its_video_is_left_out_with_a_warning(clip, tmp_path, caplog):
    for number in (1, 2):
        layouts.native_neon(clip.later(5 * number), tmp_path, number)
    (tmp_path / "Neon Scene Camera v1 ps2.mp4").unlink()
    with caplog.at_level(logging.WARNING):
        assert len(frame_times(tmp_path)) == 30
    assert "ps2.mp4" in caplog.text


@pytest.mark.parametrize("name", ["PI world v1 ps2.mp4", "PI world v1 ps2.time"])
def test_a_part_that_the_phone_never_finished_costs_only_itself(name, clip, tmp_path, caplog):
    for number in (1, 2, 3):
        layouts.native_invisible(clip.later(5 * number), tmp_path, number)
    path = tmp_path / name
    if path.suffix == ".mp4":
        path.write_bytes(path.read_bytes()[:2000])
    else:
        path.unlink()
    expected = clip.seconds(joined(clip, clip.later(10)).frame_ns)
    np.testing.assert_allclose(frame_times(tmp_path), expected)
    assert name in caplog.text


def test_uneven_files_of_one_part_do_not_shift_the_next(clip, tmp_path):
    layouts.native_invisible(clip, tmp_path)
    layouts.native_invisible(clip.later(5), tmp_path, 2)
    for name, extra in [("gaze ps1.raw", 19), ("worn ps1.raw", 1), ("gaze ps2.time", 3)]:
        with (tmp_path / name).open("ab") as file:
            file.write(bytes(extra))
    assert_holds(tmp_path, joined(clip, clip.later(5)))


def test_frames_without_a_stamp_are_left_out(clip, tmp_path):
    layouts.native_invisible(clip, tmp_path)
    clip.frame_ns[:-2].tofile(tmp_path / "PI world v1 ps1.time")
    assert_holds(tmp_path, replace(clip, frame_ns=clip.frame_ns[:-2]))


@pytest.mark.parametrize("place", [0, 7, 29])
@pytest.mark.parametrize("stray_ns", [0, 2 * layouts.START_NS])
def test_a_stray_stamp_costs_only_its_own_frame(place, stray_ns, clip, tmp_path):
    layouts.native_invisible(clip, tmp_path)
    stamps = clip.frame_ns.copy()
    stamps[place] = stray_ns
    stamps.tofile(tmp_path / "PI world v1 ps1.time")
    assert_holds(tmp_path, replace(clip, frame_ns=np.delete(clip.frame_ns, place)))


def test_gaze_counts_as_worn_where_the_flags_are_absent(clip, tmp_path):
    (layouts.native_invisible(clip, tmp_path) / "worn ps1.raw").unlink()
    assert_holds(tmp_path, replace(clip, worn=np.ones_like(clip.worn)))


def test_200_hz_gaze_is_preferred_with_its_own_worn_flags(clip, tmp_path):
    layouts.native_neon(clip, tmp_path)
    better = replace(clip, xy=clip.xy + 5, gaze_ns=clip.gaze_ns + 999, worn=clip.worn[::-1])
    better.xy.tofile(tmp_path / "gaze_200hz.raw")
    better.gaze_ns.tofile(tmp_path / "gaze_200hz.time")
    (better.worn * 255).astype("u1").tofile(tmp_path / "worn_200hz.raw")
    assert_holds(tmp_path, better)


def test_200_hz_gaze_without_worn_flags_of_its_own_takes_the_phones(clip, tmp_path):
    off_at_the_end = replace(clip, worn=clip.worn & (np.arange(200) < 190))
    parts = [off_at_the_end, clip.later(5)]
    for number, part in enumerate(parts, 1):
        slow = replace(part, gaze_ns=part.gaze_ns[::2], xy=part.xy[::2], worn=part.worn[::2])
        layouts.native_invisible(slow, tmp_path, number)
    whole = joined(*parts)
    whole.xy.tofile(tmp_path / "gaze_200hz.raw")
    whole.gaze_ns.tofile(tmp_path / "gaze_200hz.time")
    assert_holds(tmp_path, whole)


@pytest.mark.parametrize(("x", "y"), [("x", "y"), ("gaze_x", "gaze_y"), ("first", "second")])
def test_gaze_dtype_overrides_the_layout(x, y, clip, tmp_path):
    layouts.native_neon(clip, tmp_path)
    layout = [(x, "<f8"), (y, "<f8"), ("left_x", "<f4"), ("left_y", "<f4")]
    samples = np.zeros(len(clip.xy), layout)
    samples[x], samples[y] = clip.xy.T
    samples.tofile(tmp_path / "gaze ps1.raw")
    (tmp_path / "gaze.dtype").write_text(repr(layout))
    assert_holds(tmp_path, clip)


@pytest.mark.parametrize("text", ["", "[('x', '<f4')]", "'<f4'", "[('x', 'O'), ('y', 'O')]"])
def test_a_gaze_dtype_without_a_point_is_refused(text, clip, tmp_path):
    (layouts.native_neon(clip, tmp_path) / "gaze.dtype").write_text(text)
    assert_refused(tmp_path, "gaze.dtype does not describe")


@pytest.mark.parametrize("junk", [b"\0\0\0\1\x41" + b"\xff" * 40, b"\0\0\0\1\x65\0\0\3\0\0\3\1"])
def test_an_undecodable_first_frame_is_dropped_with_its_stamp(junk, clip, tmp_path, caplog):
    expected = checksums(layouts.native_invisible(clip, tmp_path))
    stamps = np.append(clip.frame_ns[0] + 9 * 10**9, clip.frame_ns)
    stamps.tofile(tmp_path / "PI world v1 ps1.time")
    video = tmp_path / "PI world v1 ps1.mp4"
    layouts.write_video(video, clip.pictures, np.arange(31) / 30, first_packet=junk)
    assert_holds(tmp_path, clip)
    assert checksums(tmp_path) == expected
    assert "damaged" not in caplog.text


@pytest.mark.parametrize("model", [INVISIBLE, NEON])
def test_without_a_calibration_the_video_size_picks_the_models_defaults(model, tmp_path):
    layouts.player_export(layouts.drawn_clip(2, model.width, model.height), tmp_path)
    (tmp_path / "scene_camera.json").unlink()
    assert next(open_recording(tmp_path).frames()).camera == model


def test_gaze_and_intrinsics_follow_a_video_that_was_shrunk(clip, tmp_path):
    layouts.cloud(replace(clip, xy=clip.xy * 5), tmp_path)
    (tmp_path / "scene_camera.json").write_text(layouts.scene_camera_json(NEON))
    np.testing.assert_allclose(all_gaze(tmp_path).xy, clip.tracked_xy(), atol=1e-3)
    assert next(open_recording(tmp_path).frames()).camera.fx == pytest.approx(NEON.fx / 5)


def test_gray_padding_becomes_a_gap_but_a_covered_lens_does_not(clip, tmp_path):
    gray, black = (layouts.encode([np.full((240, 320, 3), v, np.uint8)] * 5) for v in (128, 0))
    pictures = clip.pictures[:15] + gray + black + clip.pictures[:5]
    layouts.cloud(replace(clip, pictures=pictures), tmp_path)
    assert_holds(tmp_path, replace(clip, frame_ns=np.delete(clip.frame_ns, slice(15, 20))))


def test_a_video_of_nothing_but_padding_is_refused(clip, tmp_path):
    gray = layouts.encode([np.full((240, 320, 3), 128, np.uint8)] * 30)
    assert_refused(layouts.cloud(replace(clip, pictures=gray), tmp_path), "blank")


def test_the_scene_video_is_told_from_others_by_its_section(clip, tmp_path):
    (layouts.cloud(clip, tmp_path) / "annotated.mp4").write_bytes(b"ours")
    assert_holds(tmp_path, clip)


@pytest.mark.parametrize("videos", [["world"], ["scene"], ["scene", "world"], ["world", "eyes"]])
def test_a_neon_player_export_is_read_with_its_calibration(videos, clip, tmp_path):
    gaze = (clip.gaze_ns, *clip.xy.T, clip.worn * 1.0)
    header = "timestamp [ns],gaze x [px],gaze y [px],worn"
    layouts.write_table(tmp_path / "gaze.csv", header, *gaze)
    for name, pictures in zip(videos, [clip.pictures, clip.pictures[:9]], strict=False):
        layouts.write_video(tmp_path / f"{name}.mp4", pictures, np.arange(len(pictures)) / 30)
        # It works out frame stamps in floating point.
        stamps = clip.frame_ns.astype(float)
        layouts.write_table(tmp_path / f"{name}_timestamps.csv", "timestamp [ns]", stamps)
    matrix, distortion = json.loads(layouts.scene_camera_json(clip.camera)).values()
    calibration = {"scene_camera_matrix": matrix, "scene_distortion_coefficients": distortion[0]}
    (tmp_path / "calibration.json").write_text(json.dumps(calibration))
    assert_holds(tmp_path, clip)
    assert next(open_recording(tmp_path).frames()).camera == clip.camera


def test_another_video_is_not_taken_for_the_missing_scene_video(clip, tmp_path):
    (video,) = layouts.cloud(clip, tmp_path).glob("*.mp4")
    layouts.write_video(video, clip.pictures[:20], np.arange(20) / 30)
    assert_refused(tmp_path, "34 stamps, but .* has 20 frames")


def restamp(path, spell):
    header, *rows = (line.split(",") for line in path.read_text().splitlines())
    rows = [[*row[:2], spell(int(row[2])), *row[3:]] for row in rows]
    path.write_text("\n".join(map(",".join, [header, *rows])))


@pytest.mark.parametrize("table", ["gaze.csv", "world_timestamps.csv"])
@pytest.mark.parametrize(
    "spell", ["{:.5E}".format, "{:.11E}".format, lambda ns: str(round(ns, -13))]
)
def test_stamps_that_a_spreadsheet_rounded_away_are_refused(table, spell, clip, tmp_path):
    restamp(layouts.cloud(clip, tmp_path) / table, spell)
    assert_refused(tmp_path, f"{table}.*rounded")


@pytest.mark.parametrize("spell", ["{:.14E}".format, lambda ns: str(round(ns, -4))])
def test_stamps_with_fifteen_digits_are_good_to_ten_microseconds(spell, clip, tmp_path):
    for table in layouts.cloud(clip, tmp_path).glob("*.csv"):
        restamp(table, spell)
    assert_holds(tmp_path, clip, within_s=1.1e-5)


def test_a_player_folder_joins_its_videos_and_hides_its_exports(clip, tmp_path):
    layouts.player_folder(clip, tmp_path)
    layouts.player_export(clip, tmp_path / "exports" / "000")
    layouts.native_invisible(clip.later(5), tmp_path, 2)
    for suffix in (".mp4", ".time"):
        (tmp_path / f"PI world v1 ps2{suffix}").rename(tmp_path / f"world_001{suffix}")
    np.save(tmp_path / "world_001_timestamps.npy", np.load(tmp_path / "world_timestamps.npy") + 5)
    assert_holds(tmp_path, joined(clip, clip.later(5)))


def test_a_pupil_core_folder_is_sent_to_players_export(tmp_path):
    (tmp_path / "info.player.json").write_text("{}")
    assert_refused(tmp_path, "Pupil Core.*Export from Pupil Player")


def test_a_player_export_may_keep_its_stamps_as_an_array(clip, tmp_path):
    (layouts.player_export(clip, tmp_path) / "world_timestamps.csv").unlink()
    np.save(tmp_path / "world_timestamps.npy", clip.seconds(clip.frame_ns) + 65)
    assert_holds(tmp_path, clip)


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"}", b" ")])
def test_a_damaged_array_of_stamps_is_refused(damage, clip, tmp_path):
    path = layouts.player_folder(clip, tmp_path) / "world_timestamps.npy"
    path.write_bytes(damage(path.read_bytes()))
    assert_refused(tmp_path, "world_timestamps.npy is missing, cut short or damaged")
