import json
import signal
import time

import pytest
from girsdf import msg

from girsdf_ros.core.records import FrameInfo, Intention, ScoredObjects
from girsdf_ros.lab.bench.live import listening
from girsdf_ros.nodes.base import messages
from test.graph import GIRSDF, girsdf, new_domain, processes_of, ros_node, running, wait_until

pytestmark = pytest.mark.slow


QUICK = ("bench", "demo", "--model", "gaze-yolo-demo", "--rounds", "1", "--seconds", "1")


def test_a_tiny_run_gives_every_figure_of_every_system(tmp_path):
    out = tmp_path / "bench.json"
    done = girsdf(*QUICK, "--only", "live, offline,start", "--out", out)
    assert done.returncode == 0, done.stderr
    saved = json.loads(out.read_text())
    figures = {(r["part"], r["system"]): r["figures"] for r in saved["readings"]}
    for system in ("ours", "usual"):
        live = figures["live", system]
        assert 0 < live["p50_ms"] <= live["p95_ms"] <= live["p99_ms"]
        assert 0 < live["cpu_offered_ms"] <= live["cpu_ms"]
        assert 0 < live["pss_mb"] < live["rss_mb"]
        assert live["rate_hz"] > 0
        shares = [value for name, value in live.items() if name.startswith("share.")]
        assert len(shares) == 6
        assert sum(shares) == pytest.approx(100)
    assert all(figures["offline", system]["rate_hz"] > 0 for system in ("ours", "usual", "paper"))
    assert figures["start", "ours"]["time_s"] > 0
    assert len(saved["targets"]) == 8
    for text in (saved["cpu"], "simulated", "ours / usual", "ours / paper"):
        assert text in done.stdout


def test_a_none_that_fills_a_silence_is_not_taken_for_a_frame(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain := new_domain()))
    with listening("here") as answers, ros_node(domain) as node:
        objects = node.create_publisher(msg.ScoredObjects, "/here/objects", 10)
        intentions = node.create_publisher(msg.Intention, "/here/intention", 10)

        def both_were_sent_and_some_heard():
            info = FrameInfo(time.time(), 1088, 1080, 766.0)
            intentions.publish(messages.intention_message(Intention(info.time - 0.01)))
            objects.publish(messages.scored_objects_message(ScoredObjects(info, (), True)))
            intentions.publish(messages.intention_message(Intention(info.time, label="frame")))
            return len(answers) >= 5

        wait_until(both_were_sent_and_some_heard)
    assert {answer.intention.label for answer in answers} == {"frame"}


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    out = tmp_path / "bench.json"
    command = [*GIRSDF, *QUICK, "--only", "emulator", "--out", out]
    with running(command, new_domain(), tmp_path / "log") as process:
        # The benchmark, the emulator and six nodes.
        wait_until(lambda: len(processes_of(process.pid)) >= 8)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert processes_of(process.pid) == []
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--only", "live,fast"), "no part 'fast'"),
        (("--out", "notes.txt"), ".json"),
        (("--model", "nothing.onnx"), "nothing.onnx"),
    ],
)
def test_a_mistake_is_named_in_one_line_before_anything_is_measured(arguments, cause, tmp_path):
    done = girsdf("bench", *arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1
