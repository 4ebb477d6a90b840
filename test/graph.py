"""Starts the real command and listens to it over real DDS, on this machine only."""

import csv
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

GIRSDF = [sys.executable, "-m", "girsdf_ros"]
_domains = itertools.count(os.getpid() * 7)


def new_domain():
    """A ROS_DOMAIN_ID apart from the last test's, and from the default of 0."""
    return 1 + next(_domains) % 100


def girsdf(*arguments, **options):
    """Runs the command to its end."""
    environment = {**os.environ, "ROS_DOMAIN_ID": str(new_domain()), **options.pop("env", {})}
    command = [*GIRSDF, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)


def read_rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@contextmanager
def running(command, domain, log):
    """A process in a session of its own, with its output in the file `log`."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(part) for part in command],
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**os.environ, "ROS_DOMAIN_ID": str(domain)},
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(20)
        finally:
            process.kill()
            print(log.read_text())


def processes_of(session):
    """The ids of the living processes in the session that `running` made."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, owner = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(owner) == session and state != "Z":
            found.append(int(stat.parent.name))
    return found


@contextmanager
def ros_node(domain):
    """A spinning node of the test's own."""
    context = rclpy.Context()
    rclpy.init(context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("test", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    stop = threading.Event()

    def spin():
        while not stop.is_set():
            executor.spin_once(timeout_sec=0.05)

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield node
    finally:
        stop.set()
        thread.join()
        node.destroy_node()
        context.shutdown()


def collect(node, kind, topic, qos=10):
    """A list that fills with the topic's messages. A bare depth means default QoS."""
    received = []
    node.create_subscription(kind, topic, received.append, qos)
    return received


def wait_until(condition, timeout_s=90):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def node_processes(session):
    """The id of each node's process in the session that `running` made, by the node's name."""
    found = {}
    for pid in processes_of(session):
        with suppress(OSError, ValueError):
            words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
            found[words[words.index("girsdf_ros.nodes.bringup.process") + 1]] = pid
    return found


def segments_of(pid):
    """The shared memory that a process owns, known by the lock files that it holds open."""
    links = [os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    locks = [link for link in links if link.startswith("/dev/shm/fastrtps_") and "port" not in link]
    return [Path(lock.removesuffix("_el")) for lock in locks if lock.endswith("_el")]
