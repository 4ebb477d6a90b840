"""Emulator, then Pupil's client, then the six nodes, heard over DDS."""

import socket
from contextlib import contextmanager

import numpy as np
from girsdf import msg

from girsdf_ros import topics
from girsdf_ros.emulator.faults import Faults
from girsdf_ros.eye_tracker.recordings import open_recording
from girsdf_ros.graph import NODE_INPUTS
from test.graph import GIRSDF, collect, girsdf, new_domain, read_rows, ros_node, running, wait_until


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
                    for name, inputs in NODE_INPUTS.items()
                    for topic in inputs
                )
            )
            intentions.clear()
            wait_until(lambda: len(intentions) > 5)
            assert {intention.object_id for intention in intentions} == {-1}
            reserved.close()
            yield port, intentions, gaze
    assert "Traceback" not in log.read_text()


def looks(labels, times):
    """The targets in turn, with "" between them, leaving out any held for under 0.2 s."""
    starts = [i for i in range(len(labels)) if i == 0 or labels[i] != labels[i - 1]]
    ends = [*starts[1:], len(labels) - 1]
    held = [labels[a] for a, b in zip(starts, ends, strict=True) if times[b] - times[a] >= 0.2]
    return [label for i, label in enumerate(held) if i == 0 or label != held[i - 1]]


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

    with graph_awaiting_a_phone(tmp_path / "log") as (port, intentions, gaze):
        phone = serve(recording, Faults(clock_offset_s=5), port=port, wait_for_client=True)
        wait_until(lambda: len(gaze) >= count)
        start = phone.unix_start()
        wait_until(lambda: seconds(intentions[-1]) > start + end_s)

    np.testing.assert_allclose([(g.x, g.y) for g in gaze[:count]], xy[:count], atol=1e-3)
    assert np.abs([seconds(g) - start for g in gaze[:count]] - times[:count]).max() < 0.005
    during = [each for each in intentions if 0 <= seconds(each) - start <= end_s]
    expected = looks([row["label"] for row in rows], [float(row["time"]) for row in rows])
    assert "cell phone" in expected
    assert looks([each.label for each in during], [seconds(each) for each in during]) == expected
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
