"""Follows a page as its reader would: `python -m test.docs.reader PAGE FOLDER`.

Only for a process with a network namespace of its own, where the examples' ports are free and the
emulator can have the phone's address. A command that does not end is seen to work, and then left
running, as in a terminal of its own.
"""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from girsdf.msg import Intention

from test.docs.pages import ROOT, RUN, blocks, commands
from test.graph import GIRSDF, collect, ros_node, running, wait_until

PHONE = "192.168.1.20"
YAML_FILES = {"table.md": "table.yaml"}
"""The name under which a page has its reader save its YAML block."""


class Reader:
    def __init__(self, terminals):
        self._terminals, self._started = terminals, 0
        self._domain = int(os.environ["ROS_DOMAIN_ID"])
        os.environ["PYTHONUNBUFFERED"] = "1"

    def follow(self, page):
        examples = blocks(page, *RUN)
        if page.name in YAML_FILES:
            ((_, text),) = blocks(page, "yaml")
            Path(YAML_FILES[page.name]).write_text(text)
        if any(PHONE in text for _, text in examples):
            subprocess.run(["ip", "address", "add", PHONE, "dev", "lo"], check=True)
            self.type(["girsdf", "emulate", "demo", "--loop", "--host", PHONE])
        for language, text in examples:
            if language == "python":
                self.python(text)
            else:
                for words in commands(text):
                    self.type(words)

    def type(self, words):
        began = time.monotonic()
        print("$", *words, flush=True)
        match words:
            case ["export", *assignments]:
                os.environ.update(assignment.split("=", 1) for assignment in assignments)
            case ["girsdf", "emulate", *_]:
                self.start([*GIRSDF, *words[1:]], lambda log: "Serving" in log)
            case ["girsdf", "bringup", *_]:
                self.bring_up(words[1:])
            case ["girsdf", *arguments]:
                subprocess.run([*GIRSDF, *arguments], check=True)
                for option, value in zip(words, arguments, strict=False):
                    assert option not in ("--out", "--video", "--export") or Path(value).exists()
            case _:
                raise AssertionError(f"{words[0]} is not run here; fence the block as console")
        print(f"  {time.monotonic() - began:.1f} s", flush=True)

    def bring_up(self, arguments):
        with ros_node(self._domain) as node:
            heard = collect(node, Intention, "intention")
            log = self.start([*GIRSDF, *arguments], lambda _: any(meant.label for meant in heard))
        if "--view" in arguments:
            wait_until(lambda: "Live view" in log.read_text())
            address = re.search(r"Live view: (http://127\.0\.0\.1:\d+/)", log.read_text())[1]
            assert b"<html" in build_opener(ProxyHandler({})).open(address, timeout=30).read()

    def python(self, text):
        command = [sys.executable, "-c", text]
        if "rclpy.spin" in text:
            self.start(command, lambda log: "selected cup" in log)
        else:
            assert subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, text

    def start(self, command, works):
        self._started += 1
        log = Path(f"terminal-{self._started}.log")
        process = self._terminals.enter_context(running(command, self._domain, log))
        wait_until(lambda: works(log.read_text()) or process.poll() is not None)
        assert works(log.read_text()), f"{command} ended with {process.returncode}"
        return log


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a new namespace"
    # So that a test that is cut short leaves no command running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.chdir(sys.argv[2])
    Path("resource").symlink_to(ROOT / "resource")
    with ExitStack() as terminals:
        Reader(terminals).follow(Path(sys.argv[1]))
