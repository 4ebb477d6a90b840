"""Against a hub of the test's own, on loopback."""

import os
import resource
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

WEIGHTS = save({"w": np.zeros(10_000, np.float32)})
FETCH = """
import sys
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.networks.hub import weights_file
try:
    sys.stdout.buffer.write(weights_file("lab/model").read_bytes())
except UserError as error:
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append((self.path, self.headers["User-Agent"]))
        self.send_response(200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", '"e"')
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.body, server.asked = WEIGHTS, []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.fixture
def fetch(tmp_path):
    def run(port, before="", **options):
        kept = {k: v for k, v in os.environ.items() if "HF_" not in k and "proxy" not in k.lower()}
        ours = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path)}
        command = [sys.executable, "-B", "-c", before + FETCH]
        return subprocess.run(command, capture_output=True, env=kept | ours, **options)

    return run


def the_line(done):
    assert done.returncode == 1
    (line,) = done.stderr.decode().splitlines()
    return line


def test_the_network_is_needed_once(fetch, hub, closed_port):
    assert "Cannot download lab/model" in the_line(fetch(closed_port))
    assert fetch(hub.server_port).stdout == WEIGHTS
    assert fetch(closed_port).stdout == WEIGHTS


@pytest.mark.parametrize("before", ["", "import huggingface_hub.constants"])
def test_the_hub_is_asked_only_for_weights_that_are_not_cached(fetch, hub, before):
    assert fetch(hub.server_port, before).stdout == WEIGHTS
    assert {path for path, _ in hub.asked} == {"/lab/model/resolve/main/model.safetensors"}
    assert not any("torch" in agent or "agent" in agent for _, agent in hub.asked)
    hub.asked.clear()
    assert fetch(hub.server_port, before).stdout == WEIGHTS
    assert hub.asked == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [(WEIGHTS[:999], "Check the connection"), (b"<html>".ljust(len(WEIGHTS)), "was damaged")],
    ids=["cut", "replaced"],
)
def test_a_bad_download_is_not_kept(fetch, hub, body, cause):
    hub.body = body
    assert cause in the_line(fetch(hub.server_port))
    hub.body = WEIGHTS
    assert fetch(hub.server_port).stdout == WEIGHTS


def test_a_download_that_does_not_fit_is_not_kept(fetch, hub):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (9999, 9999))
    assert "no room to write lab/model" in the_line(fetch(hub.server_port, preexec_fn=limit))
    assert fetch(hub.server_port).stdout == WEIGHTS


def test_a_timeout_that_is_meant_as_endless_does_not_stop_the_download(hub, fetch):
    endless = "import os; os.environ['HF_HUB_ETAG_TIMEOUT'] = '1500000000'"
    assert fetch(hub.server_port, endless).stdout == WEIGHTS
