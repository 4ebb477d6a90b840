"""Pupil's own clients, used as its documentation shows, accept the emulator."""

import asyncio
import re
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from pupil_labs.realtime_api import Device, receive_gaze_data, receive_video_frames, simple
from pupil_labs.realtime_api.time_echo import TimeOffsetEstimator
from typer.testing import CliRunner

from girsdf_ros.cli.main import app
from girsdf_ros.core.camera import default_camera
from girsdf_ros.core.errors import UserError
from girsdf_ros.sim.phone import tape
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sources.recordings import open_recording
from test.glasses.rig import SPOT_Y, HeadTurn, spot_x, wait_for

pytestmark = pytest.mark.slow


async def take(count, items):
    taken = [await anext(items) for _ in range(count)]
    await items.aclose()
    return taken


@pytest.mark.parametrize("scheme", ["rtsp", "rtspt"], ids=["udp", "tcp"])
def test_the_async_client_joins_mid_stream_and_gets_gaze_video_and_the_clock(serve, scheme):
    phone = serve(faults=Faults(clock_offset_s=5), loop=True)
    wait_for(lambda: phone.first_frame and time.monotonic() > phone.first_frame + 0.1)

    async def use():
        async with Device(phone.host, phone.port) as device:
            status = await device.get_status()
        gaze, world = (
            sensor.url.replace("rtsp", scheme)
            for sensor in (status.direct_gaze_sensor(), status.direct_world_sensor())
        )
        return await asyncio.gather(
            take(50, receive_gaze_data(gaze)),
            take(5, receive_video_frames(world)),
            TimeOffsetEstimator(status.phone.ip, status.phone.time_echo_port).estimate(),
        )

    samples, frames, echo = asyncio.run(use())
    assert echo.time_offset_ms.median == pytest.approx(-5000, abs=20)
    seen = [(sample.timestamp_unix_seconds, sample.x) for sample in samples]
    seen += [(frame.timestamp_unix_seconds, spot_x(frame.av_frame)) for frame in frames]
    for stamp, x in seen:
        played_s = (stamp - 5 - phone.unix_start() + 0.002) % phone.recording.seconds
        assert x == pytest.approx(phone.recording.x_at(played_s), abs=2)


@pytest.mark.parametrize("tcp", [False, True], ids=["udp", "tcp"])
def test_the_simple_client_gets_matched_video_and_gaze(serve, tcp):
    phone = serve(loop=True, advertise_tcp=tcp)
    device = simple.Device(phone.host, phone.port)
    try:
        frame, gaze = device.receive_matched_scene_video_frame_and_gaze(timeout_seconds=30)
        assert device.gaze_sensor().url.startswith("rtspt:" if tcp else "rtsp:")
        assert device.phone_name == "girsdf emulator"
    finally:
        device.close()
    assert frame.bgr_pixels.shape == (240, 320, 3)
    assert (gaze.y, gaze.worn) == (SPOT_Y, True)


def test_a_long_recording_is_encoded_as_it_plays_and_loops_without_going_back(
    serve, listen, monkeypatch
):
    monkeypatch.setattr(tape, "AHEAD_S", 0.3)
    phone = serve(HeadTurn(0.8, default_camera(321, 241)), loop=True, wait_for_client=True)
    sink = listen(phone.address)
    wait_for(lambda: len(sink.samples) > 330)
    np.testing.assert_allclose(np.diff(sink.samples.time), 0.005, atol=0.004)
    np.testing.assert_array_equal(sink.samples.xy[:160], sink.samples.xy[160:320])
    assert max(spot_x(frame.picture) for frame in sink.frames) > 250
    assert sink.restarts == 0


def test_a_recording_without_video_is_served_with_a_blank_scene(serve, listen, tmp_path):
    (tmp_path / "gaze.csv").write_text("time,x,y\n10.0,5,6\n10.1,,\n10.2,7,8\n10.3,9,9\n")
    (tmp_path / "objects.csv").write_text("time,object_id,label,x0,y0,x1,y1\n10,1,cup,0,0,9,9\n")
    (tmp_path / "recording.json").write_text('{"subject": "a", "width": 64, "height": 48}')
    sink = listen(serve(open_recording(tmp_path), wait_for_client=True).address)
    wait_for(lambda: len(sink.samples) == 4 and sink.frames)
    np.testing.assert_array_equal(sink.samples.xy, [[5, 6], [np.nan] * 2, [7, 8], [9, 9]])
    assert (sink.frames[0].camera.width, sink.frames[0].camera.height) == (64, 48)


def test_the_command_prints_a_loopback_address_and_ends_cleanly_on_sigterm(listen):
    command = [sys.executable, "-m", "girsdf_ros", "emulate", "demo", "--port", "0", "--loop"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            address = re.search(r"pupil://127\.0\.0\.1:\d+", process.stdout.readline().decode())
            listen(address[0]).wait_for_data()
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=30) == (b"", b"Encoding demo...\n")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--dropout", "3"], "START:SECONDS"),
        (["--dropout", "3:nan"], "START:SECONDS"),
        (["--fault", "fire:1:1"], "camera-detached"),
        (["--gaze-bytes", "21"], "105"),
        (["--packet-loss", "5"], "from 0 to 1"),
        (["--clock-offset", "nan"], "give a number"),
    ],
)
def test_a_wrong_option_is_refused_with_what_would_do(arguments, words):
    result = CliRunner().invoke(app, ["emulate", "demo", "--port", "0", *arguments])
    assert result.exit_code != 0
    assert words in result.output + str(result.exception)


def test_a_busy_port_is_refused_with_the_remedy(serve):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UserError, match="--port"):
        serve(port=busy.getsockname()[1])
