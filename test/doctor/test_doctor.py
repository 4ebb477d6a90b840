import shutil
import socket
from contextlib import closing

import pytest

from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.intention.objects.detectors.detr import DETR
from girsdf_ros.lab.doctor import glasses, machine
from girsdf_ros.lab.doctor.finding import examine
from girsdf_ros.sim.phone import phone as emulator
from girsdf_ros.sources.glasses.address import Address, parse_address
from girsdf_ros.sources.glasses.memory import PhoneMemory
from test.glasses.rig import Phone
from test.graph import girsdf

pytestmark = pytest.mark.slow


def findings(result):
    lines = result.stdout.splitlines()
    return {line[6:19].strip(): (line[:4].strip(), line[21:]) for line in lines}


@pytest.fixture
def phone():
    with closing(Phone(loop=True)) as emulated:
        yield emulated


def test_a_new_install_passes_with_no_model_and_downloads_none(tmp_path, phone):
    address = phone.address
    result = girsdf("doctor", address, env={"XDG_CACHE_HOME": str(tmp_path)})
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    found = findings(result)
    assert list(found) == ["Install", "ROS", "Shared memory", "Model cache", "GPU", "Glasses"]
    assert "to another process and back" in found["ROS"][1]
    assert found["Model cache"][0] == "note"
    assert "320x240" in found["Glasses"][1]
    assert "battery_percent 100" in found["Glasses"][1]
    assert not list(tmp_path.rglob("*.onnx"))


def test_with_ros_and_a_library_broken_each_is_named_and_the_rest_is_checked(tmp_path):
    (tmp_path / "rclpy.py").write_text("import os; os.kill(os.getpid(), 9)")
    (tmp_path / "av.py").write_text("raise ImportError('libavcodec is missing')")
    result = girsdf("doctor", env={"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    found = findings(result)
    assert result.returncode == 1
    assert result.stderr == "girsdf: Failed: Install, ROS. The remedies are above.\n"
    assert "libavcodec is missing. Install girsdf again" in found["Install"][1]
    assert found["Shared memory"][0] == "ok"
    assert "Glasses" not in found


def test_a_setting_that_stops_ros_is_named(monkeypatch):
    from girsdf_ros.lab.doctor.ros import round_trip

    monkeypatch.setenv("ROS_DOMAIN_ID", "lab")
    verdict, text = examine(round_trip)
    assert verdict == "FAIL"
    assert "Check ROS_DOMAIN_ID=lab" in text


def test_the_cached_model_is_loaded_and_a_damaged_one_named(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    _, model = DETR.cache_files()
    model.parent.mkdir()
    shutil.copy(share_folder() / "resource" / "models" / "gaze-yolo-demo.onnx", model)
    assert examine(machine.model_cache).verdict == "ok"
    model.write_bytes(model.read_bytes()[:1000])
    assert examine(machine.model_cache) == (
        "FAIL",
        f"{model} is damaged. Delete it; it will be made again.",
    )


def test_a_cache_that_cannot_be_written_fails(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    verdict, text = examine(machine.model_cache)
    assert verdict == "FAIL"
    assert "XDG_CACHE_HOME" in text


@pytest.mark.parametrize(
    ("text", "words"), [("<profiles/>", "too small"), ("<a", "cannot be read")]
)
def test_a_dds_profile_of_the_users_own_is_checked(tmp_path, monkeypatch, text, words):
    (tmp_path / "own.xml").write_text(text)
    monkeypatch.setenv("FASTDDS_DEFAULT_PROFILES_FILE", str(tmp_path / "own.xml"))
    finding = examine(machine.shared_memory)
    assert finding.verdict == "FAIL"
    assert words in finding.text
    assert "FASTDDS_DEFAULT_PROFILES_FILE" in finding.text


def test_too_little_shared_memory_fails(monkeypatch):
    monkeypatch.setattr(machine, "SMALL_SEGMENTS_MB", 2**40)
    verdict, text = examine(machine.shared_memory)
    assert verdict == "FAIL"
    assert "--shm-size" in text


def test_an_address_where_nothing_answers_fails_with_advice():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        verdict, text = examine(lambda: glasses.glasses(Address(*closed.getsockname())))
    assert verdict == "FAIL"
    assert "nothing answers. Plug the glasses into the phone" in text


def test_a_detached_camera_fails_in_the_sources_words(phone, monkeypatch):
    monkeypatch.setattr(glasses, "TIMEOUT_S", 2.0)
    with phone.suffering("camera-detached"):
        address = parse_address(phone.address)
        verdict, text = examine(lambda: glasses.glasses(address))
    assert verdict == "FAIL"
    assert "The scene camera is detached" in text


@pytest.mark.usefixtures("fresh_state")
def test_the_first_phone_checked_is_remembered_and_a_later_one_does_not_replace_it(monkeypatch):
    monkeypatch.setattr(emulator, "EMULATOR_ID_PREFIX", "a53f-")
    monkeypatch.setattr(glasses, "SAMPLE_S", 0.2)
    texts = []
    for name in ("own", "colleague"):
        with closing(Phone(device_id=name, loop=True)) as phone:
            texts.append(glasses.glasses(parse_address(phone.address))[1])
    assert PhoneMemory().usual().id == "a53f-own"
    assert "Discovery" not in texts[0]
    assert "Discovery looks for girsdf emulator (a53f-own)" in texts[1]
