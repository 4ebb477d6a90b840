"""Two machines: this process's network namespace and a second one, with a cable between them.

Only for a process that `unshare` has given a network and mounts of its own. Each machine is on a
veth pair, and a thread carries frames between the pairs, late or not at all if it is told to.
"""

import os
import select
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import pytest

ETH_P_ALL, IPV4, UDP = 3, b"\x08\x00", 17
STATION_ADDRESS, LAPTOP_ADDRESS = "192.0.2.1", "192.0.2.2"
BYTES_PER_S = 5e6
# Under libfaketime 0.9.10, time.sleep fails. Of the graph, only the launcher calls it.
MAIN = """import threading, time
time.sleep = threading.Event().wait
from girsdf_ros.cli.main import main
main()"""


def libfaketime():
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


def in_namespace(module, folder, *arguments):
    """Runs a module where it can make a `Laptop`. It leaves its programs' logs in `folder`."""
    environment = {**os.environ, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    for flags in ("-nm", "-rnm"):
        trial = ["env", "unshare", flags, "--time", "ip", "link", "add", "type", "veth"]
        if libfaketime() and not subprocess.run(trial, env=environment).returncode:
            break
    else:
        pytest.skip("needs libfaketime, unshare and ip, and permission to make namespaces")
    command = ["unshare", flags, sys.executable, "-m", module, folder, *arguments]
    subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, check=True)
    assert not any("Traceback" in log.read_text() for log in folder.glob("*.log"))


def sh(script, *prefix):
    subprocess.run([*prefix, "sh", "-ec", script], check=True)


def address(device, ip):
    return (
        f"ip link set lo up; ip address add {ip}/24 dev {device}; ip link set {device} up; "
        f"ip route add 224.0.0.0/4 dev {device}; mount -t tmpfs shm /dev/shm"
    )


class Laptop:
    """The second machine, with shared memory and clocks of its own."""

    def __init__(self, folder, ahead_s):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a new namespace"
        with suppress(PermissionError):  # In a user namespace, which cannot mount outside itself.
            assert not Path("/proc/self/ns/mnt").samefile(f"/proc/{os.getppid()}/ns/mnt"), "no -m"
        self._clock_file = folder / "clock"
        self.set_clock(ahead_s)
        # It holds the namespaces until this process ends, and its input with it.
        self._holder = subprocess.Popen(
            ["unshare", "-nm", "sh", "-c", "echo; read _"], stdin=-1, stdout=-1
        )
        self._holder.stdout.readline()
        enter = ["nsenter", "--net", "--mount", f"-w{Path.cwd()}", "-t", str(self._holder.pid)]
        sh(
            "ip link add name station type veth peer name near; "
            f"ip link add name far type veth peer name laptop netns {self._holder.pid}; "
            "ip link set near arp off up; ip link set far arp off up; "
            + address("station", STATION_ADDRESS)
        )
        sh(address("laptop", LAPTOP_ADDRESS), *enter)
        self.enter = enter
        """Runs the command that follows it on this machine."""
        self.girsdf = [
            *enter,
            *("unshare", "--time", "--monotonic", "5000"),
            "env",
            # Only where needed: under it, an eye_tracker beside a locator stalls for seconds.
            f"LD_PRELOAD={libfaketime() if ahead_s else ''}",
            f"FAKETIME_TIMESTAMP_FILE={self._clock_file}",
            "FAKETIME_CACHE_DURATION=1",
            "FAKETIME_DONT_FAKE_MONOTONIC=1",
            "NO_FAKE_STAT=1",
            *(sys.executable, "-c", MAIN),
        ]
        """The command, on this machine."""

    def set_clock(self, ahead_s):
        self.ahead_s = ahead_s
        (new := self._clock_file.with_suffix(".new")).write_text(f"{ahead_s:+}\n")
        new.replace(self._clock_file)


class Cable:
    """`delay_s` holds back what the laptop sends. While `cut`, nothing passes either way; while
    `jammed`, what the laptop sends piles up, to come afterwards."""

    def __init__(self):
        self.delay_s, self.cut, self.jammed = 0.0, False, False
        self.carried = {"near": 0, "far": 0}
        """Bytes from the station and from the laptop."""
        self._near, self._far = map(self._plug, self.carried)
        threading.Thread(target=self._carry, daemon=True).start()

    def _plug(self, device):
        end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(ETH_P_ALL))
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**23)
        end.bind((device, 0))
        return end

    def _carry(self):
        held, free_at = deque(), 0.0
        while True:
            for end in select.select([self._near, self._far], [], [], 0.01)[0]:
                frame, (device, _, kind, *_) = end.recvfrom(2**16)
                if kind == socket.PACKET_OUTGOING or self.cut:
                    continue
                self.carried[device] += len(frame)
                if end is self._near:
                    self._far.send(_without_checksum(frame))
                else:
                    held.append((time.monotonic(), _without_checksum(frame)))
            # At a link's speed: all at once, only the newest frames would reach a node.
            now = time.monotonic()
            free_at = max(free_at, now - 0.05)
            while held and not self.jammed and max(held[0][0] + self.delay_s, free_at) <= now:
                free_at += self._near.send(held.popleft()[1]) / BYTES_PER_S


def _without_checksum(frame):
    """A veth leaves UDP's checksum unfinished, for hardware that is not there. Zero means none."""
    is_first_part = not int.from_bytes(frame[20:22]) & 0x1FFF
    if frame[12:14] == IPV4 and frame[23] == UDP and is_first_part:
        return frame[:40] + b"\0\0" + frame[42:]
    return frame
