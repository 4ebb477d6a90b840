"""What comes out of working glasses."""

import json
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from girsdf_ros.core.camera import INVISIBLE, NEON
from girsdf_ros.core.errors import UserError
from girsdf_ros.sim.phone import phone as emulator
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sim.phone.http_api import HttpApi
from girsdf_ros.sim.phone.rtp import GAZE_SIZES
from girsdf_ros.sources.glasses.video import VideoStream
from test.glasses.rig import SPOT_Y, HeadTurn, Listener, spot_x, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("size", "transport"), list(zip(GAZE_SIZES, ["udp", "tcp"] * 3, strict=True))
)
def test_every_gaze_sample_arrives_whatever_its_size_and_transport(serve, listen, size, transport):
    phone = serve(HeadTurn(0.3), wait_for_client=True, gaze_bytes=size)
    sink = listen(phone.address, transport=transport)
    sink.wait_for_end_of(phone)
    np.testing.assert_allclose(sink.samples.xy, next(phone.recording.gaze()).xy, atol=1e-3)
    last_x = pytest.approx(phone.recording.x_at(8 / 30), abs=1)
    wait_for(lambda: sink.frames and spot_x(sink.frames[-1].picture) == last_x)


def test_gaze_stays_on_the_fixated_object_when_video_is_late_in_a_head_turn(serve, listen):
    phone = serve(faults=Faults(video_delay_s=0.3, clock_offset_s=-5), wait_for_client=True)
    sink = listen(phone.address)
    sink.wait_for_end_of(phone)
    gaze = sink.samples
    assert len(sink.frames) > 20
    for frame in sink.frames:
        # Paired by arrival instead, gaze would be 56 px off.
        looked_at = np.interp(frame.time, gaze.time, gaze.xy[:, 0])
        assert looked_at == pytest.approx(spot_x(frame.picture), abs=2)


def test_gaze_and_frames_keep_their_own_rate_and_times_when_nothing_moves(serve, listen):
    still = HeadTurn(1.0)
    still.x_at = lambda time: 160 + 0 * time
    phone = serve(still, wait_for_client=True)
    sink = listen(phone.address)
    phone.thread.join()
    wait_for(lambda: len(sink.samples) == 200)
    assert np.median(np.diff(sink.samples.time)) == pytest.approx(1 / 200, rel=0.01)
    assert np.median(np.diff([frame.time for frame in sink.frames])) == pytest.approx(1 / 30, 0.05)


def test_a_stuck_frame_holds_up_no_gaze_and_only_the_newest_frame_follows_it(serve, closing):
    release = threading.Event()

    class Stuck(Listener):
        def frame(self, *arguments):
            super().frame(*arguments)
            release.wait(30)

    phone = serve(HeadTurn(1.0), wait_for_client=True)
    sink = closing(Stuck(phone.address))
    sink.wait_for_end_of(phone)
    assert (len(sink.samples), len(sink.frames)) == (200, 1)
    release.set()
    wait_for(lambda: len(sink.frames) > 1)
    assert phone.recording.time_of(spot_x(sink.frames[1].picture)) > 0.8


def test_video_too_slow_to_decode_drops_its_backlog_and_delays_no_gaze(serve, listen, monkeypatch):
    forward = VideoStream.forward
    monkeypatch.setattr(VideoStream, "forward", lambda *given: time.sleep(0.1) or forward(*given))
    sink = listen(serve(loop=True, wait_for_client=True).address)
    sink.wait_for_problem("video stream falls behind")
    sink.wait_for_data()
    assert np.diff([frame.time for frame in sink.frames]).max() > 1
    assert np.diff(sink.samples.time).max() < 0.01


def test_a_slow_sink_gets_every_sample_in_fewer_calls(serve, closing):
    class Slow(Listener):
        def gaze(self, samples):
            super().gaze(samples)
            time.sleep(0.1)

    phone = serve(HeadTurn(0.5), wait_for_client=True)
    sink = closing(Slow(phone.address))
    sink.wait_for_end_of(phone)
    assert len(sink.samples) == 100
    assert len(sink.chunks) < 50


def test_glasses_that_are_not_worn_give_no_gaze_and_say_so(serve, listen):
    phone = serve(loop=True)
    with phone.suffering("not-worn"):
        sink = listen(phone.address)
        sink.wait_for_problem("not being worn")
        assert len(sink.samples) > 100
        assert np.isnan(sink.samples.xy).all()
    wait_for(lambda: sink.chunks[-1].xy[-1, 1] == SPOT_Y)


@pytest.mark.parametrize("owns_up", [True, False])
def test_live_is_true_for_any_phone_but_the_emulator(serve, listen, monkeypatch, owns_up):
    if not owns_up:
        monkeypatch.setattr(emulator, "EMULATOR_ID_PREFIX", "a53f")
    sink = listen(serve(HeadTurn(0.3), loop=True).address)
    sink.wait_for_data()
    assert sink.live == {not owns_up}


@pytest.mark.parametrize(
    ("own", "expected"),
    [(replace(NEON, fx=900.5, cy=598.0),) * 2, (replace(INVISIBLE, fx=700.0), INVISIBLE)],
    ids=["neon", "invisible"],
)
def test_intrinsics_are_a_neons_own_or_an_invisibles_defaults(serve, listen, own, expected):
    sink = listen(serve(HeadTurn(0.1, own), loop=True).address)
    assert wait_for(lambda: sink.frames)[0].camera == expected


def test_a_neon_plugged_in_after_the_start_still_gets_its_own_intrinsics(
    serve, listen, monkeypatch
):
    own = replace(NEON, fx=900.5)
    phone = serve(HeadTurn(0.1, own), loop=True)
    with phone.suffering("camera-detached"), monkeypatch.context() as unplugged:
        unplugged.setattr(HttpApi, "_neon", False)
        sink = listen(phone.address)
        sink.wait_for_problem("detached")
    assert wait_for(lambda: sink.frames)[0].camera == own


def test_a_status_with_only_its_required_fields_is_enough(serve, listen, monkeypatch):
    components, optional = HttpApi._components, {"time_echo_port", "protocol", "stream_error"}

    def bare(api, ip):
        kept = (each for each in components(api, ip) if each["model"] != "Hardware")
        return [e | {"data": {k: e["data"][k] for k in e["data"].keys() - optional}} for e in kept]

    monkeypatch.setattr(HttpApi, "_components", bare)
    sink = listen(serve(faults=Faults(clock_offset_s=-3600), loop=True).address)
    sink.wait_for_data()
    sink.wait_for_problem("time echo")


def test_a_scene_camera_file_wins_over_the_glasses_intrinsics(serve, listen, tmp_path):
    matrix = [[880, 0, 810], [0, 881, 590], [0, 0, 1]]
    path = tmp_path / "scene_camera.json"
    path.write_text(json.dumps({"camera_matrix": matrix, "dist_coefs": [[0.1] * 8]}))
    sink = listen(serve(HeadTurn(0.1, NEON), loop=True).address, scene_camera=path)
    camera = wait_for(lambda: sink.frames)[0].camera
    assert (camera.fx, camera.cy, camera.distortion) == (880, 590, (0.1,) * 8)


def test_a_missing_scene_camera_file_is_refused_before_any_streaming(serve, tmp_path):
    sink = Listener(serve().address, scene_camera=tmp_path / "absent.json")
    sink.thread.join()
    with pytest.raises(UserError, match=r"absent\.json"):
        sink.close()
