import av
import numpy as np
import pytest

from girsdf_ros.core.camera import guessed_camera
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Action, SceneObject
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.recordings.labels import Trial
from test.recordings import layouts
from test.recordings.reading import all_gaze, assert_holds, assert_refused, checksums, frame_times

OBJECTS = "time,object_id,label,x0,y0,x1,y1\n"
TRIALS = "start,end,object_id,action\n"
TIMES = np.arange(101) / 100


@pytest.fixture
def folder(clip, tmp_path):
    write_gaze(layouts.plain_without_video(clip, tmp_path), TIMES)
    return tmp_path


def write_gaze(folder, times, x=100.0, y=50.0):
    layouts.write_table(folder / "gaze.csv", "time,x,y", *np.broadcast_arrays(times, x, y))


@pytest.mark.parametrize("start", [0, -3.5, 1_700_000_000.25])
def test_without_video_it_steps_at_30_hz_on_its_own_clock(start, folder):
    write_gaze(folder, start + TIMES)
    (folder / "objects.csv").write_text(
        f"{OBJECTS}{start + 0.5},7,cup,5,6,7,8\n{start + 0.1},9,NA,1,2,3,4\n"
        f"{start + 0.8},,,,,,\n{start + 0.1},7,cup,1,1,9,9\n"
    )
    steps = list(open_recording(folder).steps())
    np.testing.assert_allclose([f.time - start for _, f in steps], np.arange(31) / 30, atol=1e-6)
    assert sum(len(gaze) for gaze, _ in steps) == 101
    both = (SceneObject(7, "cup", (1, 1, 9, 9)), SceneObject(9, "NA", (1, 2, 3, 4)))
    moved = (SceneObject(7, "cup", (5, 6, 7, 8)),)
    assert [f.objects for _, f in steps] == [()] * 3 + [both] * 12 + [moved] * 9 + [()] * 7
    assert (steps[0][1].picture, steps[0][1].camera) == (None, guessed_camera(320, 240))


def test_a_scene_is_not_split_where_a_long_table_is_read_in_pieces(folder):
    rows = (f"{step / 1000},{i},cup,0,0,9,9\n" for step in range(1000) for i in range(7, 0, -1))
    (folder / "objects.csv").write_text(OBJECTS + "".join(rows))
    scenes = [[each.id for each in scene] for _, scene in Labels(open_recording(folder)).objects()]
    assert scenes == [[1, 2, 3, 4, 5, 6, 7]] * 1000


def test_with_video_its_presentation_times_are_the_clock(clip, tmp_path):
    seconds = 1000 + clip.seconds(clip.frame_ns)
    layouts.write_video(tmp_path / "scene.mp4", clip.pictures, seconds)
    write_gaze(tmp_path, 1000 + TIMES)
    np.testing.assert_allclose(frame_times(tmp_path), seconds, 0, 1e-6)
    assert next(open_recording(tmp_path).frames()).camera == guessed_camera(320, 240)


def test_with_video_objects_csv_is_not_read(clip, tmp_path):
    (layouts.plain(clip, tmp_path) / "objects.csv").write_text("not a table")
    assert_holds(tmp_path, clip)
    assert not any(frame.objects for frame in open_recording(tmp_path).frames())


@pytest.mark.parametrize("options", [{}, {"movflags": "frag_keyframe+empty_moov"}])
def test_a_video_with_b_frames_comes_in_time_order(options, tmp_path):
    with av.open(tmp_path / "scene.mp4", "w", options=options) as out:
        stream = out.add_stream("libx264", 25, width=160, height=120, options={"g": "10"})
        for index in range(25):
            image = np.full((120, 160, 3), 8 * index, np.uint8)
            out.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        out.mux(stream.encode(None))
    write_gaze(tmp_path, TIMES)
    np.testing.assert_allclose(np.diff(frame_times(tmp_path)), [0.04] * 24)


def test_an_edit_list_and_a_variable_frame_rate_keep_their_presentation_times(clip, tmp_path):
    expected = checksums(layouts.plain(clip, tmp_path))
    seconds = (np.arange(30) ** 2 - 16) / 900
    layouts.write_video(tmp_path / "scene.mp4", clip.pictures, seconds)
    np.testing.assert_allclose(frame_times(tmp_path), seconds[4:], 0, 2e-6)
    assert checksums(tmp_path) == expected[4:]


def test_a_video_that_players_turn_is_refused(clip, tmp_path):
    video = layouts.plain(clip, tmp_path) / "scene.mp4"
    upright, turned = (
        np.array([a, b, 0, -b, a, 0, 0, 0, 1 << 30], ">i4").tobytes()
        for a, b in [(1 << 16, 0), (0, 1 << 16)]
    )
    video.write_bytes(turned.join(video.read_bytes().rsplit(upright, 1)))
    with pytest.raises(UserError, match="turned"):
        frame_times(tmp_path)


@pytest.mark.parametrize("lost_bytes", [1, 2000])
def test_a_fast_start_video_that_promises_more_than_it_has_is_refused(lost_bytes, clip, tmp_path):
    video = layouts.plain(clip, tmp_path) / "scene.mp4"
    layouts.write_video(video, clip.pictures, np.arange(30) / 30, {"movflags": "faststart"})
    video.write_bytes(video.read_bytes()[:-lost_bytes])
    assert_refused(tmp_path, "ends before its last frame")


def damage(video, frames, kept):
    data = bytearray(video.read_bytes())
    with av.open(video) as container:
        packets = list(container.demux(video=0))
    for packet in (packets[frame] for frame in frames):
        start, end = packet.pos + int(kept * packet.size), packet.pos + packet.size
        data[start:end] = bytes(end - start)
    video.write_bytes(data)


@pytest.mark.parametrize("frame", [0, 10, 15, 29])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_damage_inside_a_video_costs_the_frames_up_to_a_key_frame(frame, kept, tmp_path, caplog):
    layouts.plain(layouts.drawn_clip(60), tmp_path)
    sound = dict(zip(frame_times(tmp_path), checksums(tmp_path), strict=True))
    damage(tmp_path / "scene.mp4", [frame], kept)
    found = dict(zip(frame_times(tmp_path), checksums(tmp_path), strict=True))
    assert found.items() <= sound.items()
    lost = [place for place, time in enumerate(sound) if time not in found]
    assert lost == list(range(frame, (frame // 15 + 1) * 15))
    assert f"scene.mp4 is damaged; left out {len(lost)} of its 60 frames" in caplog.text


def test_a_video_that_is_mostly_damage_is_refused(clip, tmp_path):
    damage(layouts.plain(clip, tmp_path) / "scene.mp4", [3, 18], 0)
    with pytest.raises(UserError, match="damaged: only 6 of its 30"):
        frame_times(tmp_path)


@pytest.mark.parametrize(
    ("times", "x", "y", "message"),
    [
        (TIMES * 1e3, 100, 50, "milliseconds or nanoseconds"),
        (np.arange(100) / 2, 100, 50, "milliseconds or nanoseconds"),
        (TIMES * 1e9 + 1.7e18, 100, 50, "milliseconds or nanoseconds"),
        (np.append(TIMES, 1e9), 100, 50, "limit is 12"),
        (np.append(TIMES, [-1e308, 1e308]), 100, 50, "limit is 12"),
        (TIMES.round(1), 100, 50, "rounded"),
        (TIMES, TIMES * 1.05, 0.5, "fractions of the image"),
        (TIMES, 900, 700, "outside the 320x240 scene"),
        (TIMES, 100, np.nan, "line 2: gaze needs both x and y"),
        (TIMES[:0], 100, 50, "no gaze samples"),
        (TIMES - 50, 100, 50, "no object before the gaze ends"),
    ],
)
def test_gaze_in_the_wrong_units_is_refused(times, x, y, message, folder):
    write_gaze(folder, times, x, y)
    assert_refused(folder, message)


def test_gaze_that_is_lost_throughout_is_no_fault(folder):
    write_gaze(folder, TIMES, np.nan, np.nan)
    assert np.isnan(all_gaze(folder).xy).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,1,cup,50,10,20,40", "line 3: x1 or y1 is less"),
        ("0,1,cup,10,10,20,", "line 3: a box needs"),
        ("0,1.5,cup,10,10,20,40", "line 3: object_id must be"),
        ("0,-1,cup,10,10,20,40", "line 3: object_id must be"),
        ("0,0,cup,10,10,20,40", "line 3: this object_id stands twice"),
    ],
)
def test_a_faulty_object_is_refused_by_its_line(row, message, folder):
    (folder / "objects.csv").write_text(f"{OBJECTS}0,0,cup,1,1,9,9\n{row}\n")
    assert_refused(folder, message)


def test_boxes_in_fractions_are_refused(folder):
    (folder / "objects.csv").write_text(f"{OBJECTS}0,0,cup,0.1,0.1,0.3,0.4\n")
    assert_refused(folder, "fractions of the image")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"width": 320}', "must give the scene's height"),
        ('{"width": 1e9, "height": 240}', "must give the scene's width"),
        ('{"width": 320,', "not valid JSON"),
        ("[320, 240]", "one JSON object"),
    ],
)
def test_without_video_the_size_must_be_given(text, message, folder):
    (folder / "recording.json").write_text(text)
    assert_refused(folder, message)


def test_labels_are_read_on_request(folder):
    recording = open_recording(folder)
    assert (Labels(recording).subject(), Labels(recording).trials()) == (None, [])
    (folder / "recording.json").write_text('{"Subject": 7, "width": "320", "height": 240.0}')
    (folder / "trials.csv").write_text(f"{TRIALS}2,3,,none\n0,1,1, Grasp\n1,2,0,view\n")
    recording = open_recording(folder)
    assert Labels(recording).subject() == "7"
    assert Labels(recording).trials() == [
        Trial(0, 1, 1, Action.GRASP),
        Trial(1, 2, 0, Action.VIEW),
        Trial(2, 3, -1, Action.NONE),
    ]


@pytest.mark.parametrize("row", ["0,1,1,take", "1,0,1,view", "0,1,1,none", "0,1,-1,grasp"])
def test_a_faulty_trial_is_refused_by_its_line(row, folder):
    (folder / "trials.csv").write_text(f"{TRIALS}{row}\n")
    with pytest.raises(UserError, match=r"trials\.csv, line 2"):
        Labels(open_recording(folder)).trials()


def test_a_video_whose_tags_are_not_utf_8_opens(clip, tmp_path):
    layouts.plain(clip, tmp_path)
    video = tmp_path / "scene.mp4"
    sound, times = video.read_bytes(), frame_times(tmp_path)
    assert b"VideoHandler" in sound
    video.write_bytes(sound.replace(b"VideoHandler", "VidéoHandler".encode("latin-1")))
    np.testing.assert_array_equal(frame_times(tmp_path), times)
