"""What an operator can do to a command from its terminal: an interactive bash on a real pty."""

import itertools
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from geometry_msgs.msg import PoseStamped
from girsdf import msg
from trajectory_msgs.msg import JointTrajectory

from girsdf_ros.arm.records import TableView
from girsdf_ros.core.records import Action, Intention
from girsdf_ros.nodes.base.grasp_messages import table_message
from girsdf_ros.nodes.base.messages import intention_message
from girsdf_ros.sources.recordings import open_recording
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
from test.safety import wearer
from test.scenes import CUP, write_table_recording

pytestmark = pytest.mark.slow


CTRL_Z, CTRL_BACKSLASH = "\x1a", "\x1c"


class Terminal:
    def __init__(self, domain, folder):
        self._keyboard, screen = os.openpty()
        environment = {"ROS_DOMAIN_ID": str(domain), "TMPDIR": str(folder), "HISTFILE": ""}
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", "bash", "--norc", "-i"],
            stdin=screen,
            stdout=screen,
            stderr=screen,
            cwd=folder,
            env=os.environ | environment,
        )
        os.close(screen)
        os.set_blocking(self._keyboard, False)
        self._shown = b""

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def run(self, *words, rest=""):
        self.type(f"{shlex.join(map(str, words))} {rest}\n")

    def shows(self, text):
        with suppress(BlockingIOError):
            self._shown += os.read(self._keyboard, 1 << 16)
        return text.encode() in self._shown

    def job(self):
        return [pid for pid in processes_of(self.shell.pid) if pid != self.shell.pid]

    def close(self):
        if self._keyboard is not None:
            os.close(self._keyboard)
        self._keyboard = None


@contextmanager
def opened(domain, folder):
    terminal = Terminal(domain, folder)
    try:
        yield terminal
    finally:
        terminal.close()
        for pid in processes_of(terminal.shell.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        terminal.shell.wait()


@pytest.fixture
def bringup(tmp_path):
    source = write_table_recording(tmp_path / "look", [(CUP, 5)])
    waitless = ["--set", "eye_tracker.wait_for_graph=false"]
    return [*GIRSDF, "bringup", "--source", source, "--loop", "--arm", "sim", *waitless]


def suspended(pids):
    return {psutil.Process(pid).status() == psutil.STATUS_STOPPED for pid in pids}


def hears_frames(node):
    frames = collect(node, msg.ScoredObjects, "objects")
    wait_until(lambda: frames)


@contextmanager
def cleaning_up(terminal, folder):
    """The block must end the terminal's job, and that must leave nothing behind."""
    segments = [segment for pid in terminal.job() for segment in segments_of(pid)]
    assert segments
    yield
    wait_until(lambda: not terminal.job(), 30)
    assert not any(segment.exists() for segment in segments)
    assert not [*folder.glob("girsdf-*"), *folder.glob(".girsdf-*")]


def test_whatever_suspends_the_launcher_suspends_every_node_until_fg(tmp_path, bringup):
    domain = new_domain()
    with ros_node(domain) as node, opened(domain, tmp_path) as terminal:
        terminal.run(*bringup)
        hears_frames(node)
        nodes = node_processes(terminal.shell.pid)
        launcher = psutil.Process(nodes["manipulator"]).ppid()
        for suspend in (
            lambda: terminal.type(CTRL_Z),
            lambda: os.killpg(launcher, signal.SIGSTOP),
            lambda: os.kill(launcher, signal.SIGTSTP),
        ):
            suspend()
            wait_until(lambda: suspended(terminal.job()) == {True}, 30)
            terminal.run("fg")
            wait_until(lambda: suspended(terminal.job()) == {False}, 30)
            hears_frames(node)
        assert node_processes(terminal.shell.pid) == nodes

        terminal.type(CTRL_Z)
        wait_until(lambda: suspended(terminal.job()) == {True}, 30)
        with cleaning_up(terminal, tmp_path):
            terminal.close()


def test_ctrl_z_ends_a_grasp_and_after_fg_none_starts_by_itself(tmp_path):
    domain, frames, cup = new_domain(), itertools.count(), wearer.CUP
    with ros_node(domain) as node, opened(domain, tmp_path) as terminal:
        states = collect(node, msg.ArmState, "arm/state")
        goals = collect(node, PoseStamped, "target_pose")
        moves = collect(node, JointTrajectory, "sim/joint_trajectory_controller/joint_trajectory")
        intentions = node.create_publisher(msg.Intention, "intention", 10)
        tables = node.create_publisher(msg.TableView, "table", 10)

        def wearer_asks():
            """Sends one frame. Every twenty are a look that commits; returns how many are over."""
            look, frame = divmod(next(frames), 20)
            meant = Intention(now := time.time())
            if frame > 10:
                meant = Intention(now, cup.id, "cup", action=Action.GRASP, commit_id=look + 1)
            intentions.publish(intention_message(meant))
            view = TableView(now, head=wearer.HEAD, objects=(cup,), gaze_fresh=True, stop_seen=True)
            tables.publish(table_message(view, "base_link", "ours"))
            return look

        arm = ["--source", "topics", "--arm", "sim", "--nodes", "arm", "--graph-id", "ours"]
        terminal.run(*GIRSDF, "bringup", *arm)
        wait_until(lambda: wearer_asks() and moves)
        terminal.type(CTRL_Z)
        wait_until(lambda: wearer_asks() and suspended(terminal.job()) == {True}, 30)
        look = wearer_asks()
        wait_until(lambda: wearer_asks() > look + 1)
        goals.clear()
        terminal.run("fg")
        wait_until(lambda: wearer_asks() > look + 5 and states[-1].state == "stopped", 30)
        assert not goals


@pytest.mark.parametrize("how", ["closed", "Ctrl-\\", "disowned and closed", "reader gone"])
def test_a_graph_ends_cleanly_with_its_terminal(tmp_path, bringup, how):
    domain = new_domain()
    rest = {"disowned and closed": "& disown", "reader gone": "2>&1 | head -c 1000000"}
    with ros_node(domain) as node, opened(domain, tmp_path) as terminal:
        terminal.run(*bringup, rest=rest.get(how, ""))
        hears_frames(node)
        with cleaning_up(terminal, tmp_path):
            if how == "Ctrl-\\":
                terminal.type(CTRL_BACKSLASH)
            elif how == "reader gone":
                (head,) = (pid for pid in terminal.job() if psutil.Process(pid).name() == "head")
                os.kill(head, signal.SIGTERM)
            else:
                terminal.close()


def test_the_demo_is_suspended_whole_and_ends_cleanly_with_its_terminal(tmp_path):
    with opened(new_domain(), tmp_path) as terminal:
        terminal.run(*GIRSDF, "demo", "--model", "gaze-yolo-demo")
        wait_until(lambda: terminal.shows("runs on"))
        terminal.type(CTRL_Z)
        wait_until(lambda: suspended(terminal.job()) == {True}, 30)
        with cleaning_up(terminal, tmp_path):
            terminal.close()


def test_a_graph_under_nohup_outlives_its_terminal(tmp_path, bringup):
    domain = new_domain()
    with ros_node(domain) as node, opened(domain, tmp_path) as terminal:
        terminal.run("nohup", *bringup)
        hears_frames(node)
        job = terminal.job()
        terminal.close()
        terminal.shell.wait(30)
        frames = collect(node, msg.ScoredObjects, "objects")
        wait_until(lambda: len(frames) > 60)
        assert terminal.job() == job
        with cleaning_up(terminal, tmp_path):
            os.killpg(os.getpgid(job[0]), signal.SIGTERM)


def test_a_node_run_alone_or_by_ros2_launch_ends_cleanly_with_its_terminal(tmp_path):
    domain = new_domain()
    with ros_node(domain) as node, opened(domain, tmp_path) as terminal:
        terminal.run(sys.executable, Path(sys.prefix) / "lib/girsdf/fusion")
        intentions = collect(node, msg.Intention, "intention")
        wait_until(lambda: intentions)
        with cleaning_up(terminal, tmp_path):
            terminal.close()


@pytest.mark.parametrize("rest", ["", "& disown"], ids=["in front", "disowned"])
def test_closing_the_terminal_finishes_a_bag(tmp_path, bringup, rest):
    domain, bag = new_domain(), tmp_path / "bag"
    glasses = [*bringup, "--nodes", "eye_tracker", "--arm", "none"]
    with running(glasses, domain, tmp_path / "log"), opened(domain, tmp_path) as terminal:
        terminal.run(*GIRSDF, "record", "--out", bag, rest=rest)
        wait_until(lambda: sum(file.stat().st_size for file in bag.glob("*.mcap")) > 50_000)
        with cleaning_up(terminal, tmp_path):
            terminal.close()
    # Only a bag that was closed ends with the format's magic number.
    (file,) = bag.glob("*.mcap")
    assert file.read_bytes().endswith(b"MCAP0\r\n")
    assert list(open_recording(bag).steps())


SIGNALLED_TWICE = """
import signal, threading
from girsdf_ros.core.processes.interruption import interruptible
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.base.session import RosSession

def take_both():
    both = (signal.SIGHUP, signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_BLOCK, both)
    for number in both:
        signal.pthread_kill(threading.get_ident(), number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, both)

try:
    with interruptible(), RosSession() as session:
        session.add(BaseNode("idle"))
        threading.Timer(0.5, take_both).start()
        session.spin()
except KeyboardInterrupt:
    pass
"""


def test_two_signals_at_once_end_a_process_quietly_whichever_thread_takes_them():
    ended = subprocess.run([sys.executable, "-c", SIGNALLED_TWICE], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")
