"""Whatever goes wrong is named once, and streaming resumes by itself."""

import socket
import threading

import pytest

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.notices import Notices
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sources.glasses.address import parse_address
from girsdf_ros.sources.glasses.source import PupilSource
from girsdf_ros.sources.recordings import open_recording
from test.glasses.rig import HeadTurn, Listener, wait_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("fault", "transport", "words", "unharmed"),
    [
        ("dropout", "udp", "Lost the phone", None),
        ("camera-detached", "udp", "camera is detached", "gaze"),
        ("video-refused", "udp", "video stream is refused by the phone (500", "gaze"),
        ("gaze-silent", "tcp", "gaze stream is silent", "video"),
        ("gaze-corrupt", "udp", "gaze stream is corrupt", "video"),
        ("video-corrupt", "udp", "video stream is corrupt", "gaze"),
        ("video-corrupt", "tcp", "video stream is corrupt", "gaze"),
    ],
)
def test_a_fault_is_named_once_without_tracebacks_and_streaming_resumes(
    serve, listen, capfd, caplog, fault, transport, words, unharmed
):
    phone = serve(loop=True)
    sink = listen(phone.address, transport=transport)
    sink.wait_for_data()
    with phone.suffering(fault):
        sink.wait_for_problem(words)
        if unharmed:
            still_coming = sink.chunks if unharmed == "gaze" else sink.frames
            count = len(still_coming)
            wait_for(lambda: len(still_coming) > count + 10)
    sink.wait_for_data()
    wait_for(lambda: sink.messages[-1][1])
    assert len(set(sink.problems)) == len(sink.problems) <= 2
    assert not any(unharmed and unharmed in problem for problem in sink.problems)
    assert sink.restarts == 0
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_heavy_packet_loss_is_named_and_its_smeared_pictures_are_held_back(serve, listen):
    phone = serve(open_recording("demo"), Faults(packet_loss=0.3), loop=True)
    sink = listen(phone.address)
    sink.wait_for_problem("video stream is losing packets")
    count = len(sink.samples)
    wait_for(lambda: len(sink.samples) > count + 100)
    assert len(sink.frames) < 5
    phone.faults.packet_loss = 0
    sink.wait_for_data()


def test_an_absent_phone_is_explained_and_then_picked_up(serve, listen):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        sink = listen(f"pupil://localhost:{port}")
        message = sink.wait_for_problem(f"No phone at pupil://localhost:{port}")
    for words in ("Companion app", "port 8080", "Campus", "--source pupil://"):
        assert words in message
    serve(port=port, loop=True)
    sink.wait_for_data()
    assert sink.problems == [message]


def test_another_phone_at_the_same_address_is_refused_and_the_first_is_taken_back(serve, listen):
    own = serve(device_id="own", loop=True)
    sink = listen(own.address)
    sink.wait_for_data()
    own.close()
    stranger = serve(port=own.port, device_id="stranger", wait_for_client=True)
    assert "stranger" in sink.wait_for_problem("another phone answers")
    stranger.close()
    assert stranger.first_frame is None
    phone = serve(HeadTurn(0.5), Faults(-60), port=own.port, device_id="own", wait_for_client=True)
    sink.wait_for_end_of(phone)
    captured = phone.unix_start() + phone.recording.times[-1]
    assert sink.samples.time[-1] == pytest.approx(captured, abs=0.005)


@pytest.mark.parametrize("fault", ["", "dropout", "video-refused"])
def test_stopping_leaves_no_thread_and_prints_nothing(serve, capfd, caplog, fault):
    phone = serve(loop=True)
    wait_for(lambda: phone.first_frame)
    before = set(threading.enumerate())
    sink = Listener(phone.address)
    sink.wait_for_data()
    with phone.suffering(fault):
        sink.close()
    wait_for(lambda: set(threading.enumerate()) <= before, timeout=5)
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_a_fault_that_keeps_coming_back_does_not_flood(monkeypatch):
    said, now = [], [1000.0]
    monkeypatch.setattr("girsdf_ros.core.notices.monotonic", lambda: now[0])
    notices = Notices(lambda message, ok: said.append(message))
    for tick in range(6000):
        now[0] += 0.1
        (notices.well if tick % 30 else notices.problem)("video", "good" if tick % 30 else "bad")
    assert said[:3] == ["bad", "good", "bad"]
    assert len(said) < 10


@pytest.mark.parametrize(
    "host",
    [
        *("", ":8080", "phone:", "phone:0", "phone:70000", "phone:http", "a b", "a..b"),
        *("[::1]", "me@phone", "phone/api", "192.168.1", "192.168.1.300", "192.168.1.020"),
    ],
)
def test_a_malformed_address_is_refused_at_once(host):
    settings = load_settings({"eye_tracker.source": f"pupil://{host}"}).eye_tracker
    with pytest.raises(UserError, match="pupil://HOST"):
        PupilSource(settings)


def test_an_address_has_the_companion_apps_port_unless_it_names_one():
    assert parse_address("pupil://neon.local") == ("neon.local", 8080)
    assert parse_address("pupil://10.0.0.7:9000/") == ("10.0.0.7", 9000)
    assert parse_address("pupil") is None
