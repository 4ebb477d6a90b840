"""Emulator, then Pupil's client, then the six nodes, heard over DDS."""

import socket
from contextlib import contextmanager
from itertools import groupby

import numpy as np
import pytest
from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.nodes.graph import NODE_INPUTS
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sources.recordings import open_recording
from test.graph import GIRSDF, collect, girsdf, new_domain, read_rows, ros_node, running, wait_until

pytestmark = pytest.mark.slow


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


@contextmanager
def graph_awaiting_a_phone(log):
    """Yields once every node listens, so that nothing of what the phone then plays is missed."""
    domain = new_domain()
    with socket.socket() as reserved, ros_node(domain) as node:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        intentions = collect(node, msg.Intention, topics.INTENTION, 1000)
        gaze = collect(node, msg.Gaze, topics.GAZE, 1000)
        command = [*GIRSDF, "bringup", "--source", f"pupil://127.0.0.1:{port}"]
        with running(command, domain, log):
            wait_until(lambda: "No phone at" in log.read_text())
            wait_until(
                lambda: all(
                    any(s.node_name == name for s in node.get_subscriptions_info_by_topic(topic))
                    for name in load_settings().eye_tracker.awaited.split()
                    for topic in NODE_INPUTS[name]
                )
            )
            wait_until(lambda: node.count_publishers(topics.GAZE) and intentions)
            intentions.clear()
            wait_until(lambda: len(intentions) > 5)
            assert {intention.object_id for intention in intentions} == {-1}
            reserved.close()
            yield port, intentions, gaze
    assert "Traceback" not in log.read_text()


def looks_in(rows):
    """Each target's label, start and end, leaving out any held for under 0.2 s."""
    spans = [list(span) for _, span in groupby(rows, lambda row: row["label"])]
    looks = [(span[0]["label"], float(span[0]["time"]), float(span[-1]["time"])) for span in spans]
    return [(label, start, end) for label, start, end in looks if label and end - start >= 0.2]


def test_the_graph_on_a_phone_5_s_off_gets_all_gaze_and_names_what_run_names(
    real_data, serve, tmp_path
):
    recording = open_recording(real_data / "neon-native")
    assert girsdf("run", recording.path, "--out", tmp_path / "run.csv").returncode == 0
    rows = read_rows(tmp_path / "run.csv")
    end_s = float(rows[-1]["time"])
    times = np.concatenate([chunk.time for chunk in recording.gaze()])
    xy = np.concatenate([chunk.xy for chunk in recording.gaze()])
    count = int((times <= end_s).sum())
    looks = looks_in(rows)
    assert [label for label, _, _ in looks] == ["cell phone"] * 2

    with graph_awaiting_a_phone(tmp_path / "log") as (port, intentions, gaze):
        # Looped, because where other work starves the detector it misses a look in some passes.
        phone = serve(recording, Faults(5), port=port, wait_for_client=True, loop=True)
        wait_until(lambda: len(gaze) >= count)
        start = phone.unix_start()

        def named():
            stamped = [(each.label, seconds(each) - start) for each in intentions if each.label]
            return [(label, time % (end_s + 1 / 30)) for label, time in stamped]

        def within(look, label, time, margin_s=0.0):
            return label == look[0] and look[1] - margin_s <= time <= look[2] + margin_s

        wait_until(lambda: all(any(within(look, *n) for n in named()) for look in looks), 180)

    for label, time in named():
        just_looped = time < times[0]  # The last look of the pass before is still fading.
        assert just_looped or any(within(look, label, time, 0.25) for look in looks), (label, time)
    np.testing.assert_allclose([(g.x, g.y) for g in gaze[:count]], xy[:count], atol=1e-3)
    assert np.abs([seconds(g) - start for g in gaze[:count]] - times[:count]).max() < 0.005
    assert not any(each.live or each.committed for each in intentions)


def test_the_graph_says_none_during_a_dropout_and_then_resumes(serve, tmp_path):
    log = tmp_path / "log"
    with graph_awaiting_a_phone(log) as (port, intentions, _):
        phone = serve(open_recording("demo"), port=port, loop=True)
        wait_until(lambda: intentions[-1].label)
        with phone.suffering("dropout"):
            wait_until(lambda: "Lost the phone" in log.read_text() and not intentions[-1].label)
            first = len(intentions)
            wait_until(lambda: len(intentions) > first + 5)
            assert {(each.object_id, each.action) for each in intentions[first:]} == {(-1, 0)}
        wait_until(lambda: intentions[-1].label)
    assert log.read_text().count("Lost the phone") == 1
