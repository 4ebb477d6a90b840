import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import groupby, pairwise

import pytest
from girsdf import msg
from std_msgs.msg import Empty

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.interruption import CRASHED, RESTARTED
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.bringup.restarts import MOST_RESTARTS, RECOVERED_S, ProcessRun
from girsdf_ros.nodes.graph import NODE_INPUTS
from test.graph import (
    GIRSDF,
    collect,
    new_domain,
    node_processes,
    processes_of,
    ros_node,
    running,
    segments_of,
    wait_until,
)
from test.scenes import CUP, write_table_recording

pytestmark = pytest.mark.slow


KILLED = -signal.SIGKILL


def run(name="fusion", uptime_s=30, restart=True, **parameters):
    return ProcessRun({name: parameters}, restart, started_at=time.monotonic() - uptime_s)


@pytest.mark.parametrize("status", [KILLED, -signal.SIGSEGV, CRASHED, 0])
def test_a_node_that_dies_is_started_again_and_is_told_so(status):
    assert run().environment == {}
    assert run().next_run(status).environment == {RESTARTED: "1"}


def test_a_mistake_or_the_end_of_a_recording_ends_the_graph():
    assert run().next_run(1) is None
    assert run("eye_tracker", source="demo", loop=False).next_run(0) is None
    assert run("eye_tracker", source="demo", loop=True).next_run(0)
    assert run("eye_tracker", source="pupil://127.0.0.1", loop=False).next_run(0)


def test_a_crash_at_the_start_or_with_restarts_off_ends_the_graph():
    with pytest.raises(UserError, match="fusion crashed while starting"):
        run(uptime_s=1).next_run(CRASHED)
    with pytest.raises(UserError, match="fusion was ended by SIGKILL"):
        run(restart=False).next_run(KILLED)


def test_a_node_that_keeps_dying_ends_the_graph_unless_it_recovers_in_between():
    last = run()
    for _ in range(MOST_RESTARTS):
        last = last.next_run(KILLED)
    assert replace(last, started_at=last.started_at - RECOVERED_S).next_run(KILLED).restarts == 1
    with pytest.raises(UserError, match="died 4 times in a row"):
        last.next_run(KILLED)


def test_a_crash_has_a_status_of_its_own():
    program = "from girsdf_ros.core.processes.interruption import *\nwith interruptible(): 1 / 0"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == CRASHED
    assert "ZeroDivisionError" in result.stderr


def test_each_killed_node_returns_with_no_stale_commit_and_never_enables_the_arm(tmp_path):
    source = write_table_recording(tmp_path / "look", [(CUP, 600)], rate_hz=60)
    command = [*GIRSDF, "bringup", "--source", source, "--arm", "sim", "--view"]
    command += ["--set", "viewer.port=0", "--set", "fusion.commit_s=0.5"]
    domain, log = new_domain(), tmp_path / "log"
    with ros_node(domain) as node, running(command, domain, log) as graph:
        intentions = collect(node, msg.Intention, "intention", 100)
        states = collect(node, msg.ArmState, "arm/state", 100)
        stop = node.create_publisher(Empty, "arm/stop", 1)
        wait_until(lambda: stop.publish(Empty()) or (states and states[-1].state == "stopped"))
        stopped_from = len(states)

        def endpoints(name):
            found = node.get_publishers_info_by_topic("/diagnostics")
            return {bytes(each.endpoint_gid) for each in found if each.node_name == name}

        def names_the_cup(since):
            newest = intentions[-1]
            return newest.label == "cup" and messages.time_of(newest.header) > since

        for name in NODE_INPUTS:
            wait_until(lambda: intentions and intentions[-1].committed)
            pid, known = node_processes(graph.pid)[name], endpoints(name)
            segments = segments_of(pid)
            os.kill(pid, signal.SIGKILL)
            killed = time.time()
            wait_until(lambda: endpoints(name) - known, 60)  # noqa: B023
            back, heard = time.time(), len(states)
            wait_until(lambda: names_the_cup(back) and len(states) > heard, 60)  # noqa: B023
            print(f"{name}: back in {back - killed:.1f} s, output in {time.time() - killed:.1f} s")
            assert segments
            assert not any(segment.exists() for segment in segments)

        graph.send_signal(signal.SIGINT)
        assert graph.wait(30) == 0
        assert processes_of(graph.pid) == []

    assert {state.state for state in states[stopped_from:]} == {"stopped"}
    assert any("restarted" in state.reason for state in states)
    committed = [intention for intention in intentions if intention.committed]
    stamps = [messages.time_of(intention.header) for intention in committed]
    assert stamps == sorted(set(stamps))
    ids = [commit_id for commit_id, _ in groupby(each.commit_id for each in committed)]
    assert ids == sorted(set(ids))
    # After a gap, a commit is earned again. A new fusion's may be first heard when it is complete.
    known_ids = set()
    for before, after in pairwise(intentions):
        if after.committed and after.commit_id in known_ids:
            assert before.commit_progress > 0
            assert messages.time_of(after.header) - messages.time_of(before.header) < 0.5
        known_ids.add(after.commit_id)
    assert log.read_text().count("starting it again") == len(NODE_INPUTS)
    assert "Traceback" not in log.read_text()


def test_the_command_gives_up_on_a_node_that_keeps_dying(tmp_path):
    command, killed = [*GIRSDF, "bringup", "--source", "topics", "--nodes", "fusion"], set()
    with running(command, new_domain(), tmp_path / "log") as graph:
        for _ in range(MOST_RESTARTS + 1):
            wait_until(lambda: set(node_processes(graph.pid).values()) - killed)
            killed.add(pid := node_processes(graph.pid)["fusion"])
            os.kill(pid, signal.SIGKILL)
        assert graph.wait(30) == 1
    assert "died 4 times in a row" in (tmp_path / "log").read_text().splitlines()[-1]
