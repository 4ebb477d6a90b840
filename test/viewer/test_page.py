"""The page in a real Chromium."""

import shutil
import signal
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from test.graph import wait_until
from test.viewer.rig import COLOUR, CUP, MEANT, viewed_graph

pytestmark = pytest.mark.slow


FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP rebound.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
COUNT_NOTES = """{
  window.notes = [];
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (when) {
    notes.push(this.frequency.value);
    start.call(this, when);
  };
}"""
MIDDLE_PIXEL = """() => {
  const pen = new OffscreenCanvas(3, 3).getContext("2d");
  pen.drawImage(document.getElementById("picture"), 0, 0, 3, 3);
  return [...pen.getImageData(1, 1, 1, 1).data].slice(0, 3).reverse();
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def page(tab, graph):
    errors, requests = [], []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    tab.on("request", lambda request: requests.append(request.url))
    tab.add_init_script(COUNT_NOTES)
    tab.goto(graph.url)
    expect(tab.locator("#alarm")).to_be_hidden()
    expect(tab.locator("#arm-state")).to_have_text("ready")
    yield tab
    assert not errors
    assert all(url.startswith(graph.url) for url in requests)


def test_it_shows_the_scene_the_probabilities_the_ring_and_the_nodes(page):
    expect(page.locator("#target")).to_have_text("cup #7")
    expect(page.locator("#sureness")).to_have_text("target 88% · grasp 77%")
    expect(page.locator("#object-rows td")).to_have_text(["cup #7", "90%", "60%"])
    expect(page.locator("#ring")).to_have_attribute("stroke-dasharray", "0.5 1")
    expect(page.locator("#pace")).to_contain_text("ms delay")
    expect(page.locator("#nodes b")).to_have_text(["viewer"])
    wait_until(lambda: np.allclose(page.evaluate(MIDDLE_PIXEL), COLOUR, atol=8))
    expect(page.get_by_role("button")).to_have_count(2)  # Sound and stop: nothing enables the arm.


def test_labels_stay_text(page, graph):
    label = "<img src=x onerror=alert(1)><b>é"
    graph.objects, graph.meant = (replace(CUP, label=label),), replace(MEANT, label=label)
    graph.reason = label
    for place in ("#target", "#object-rows", "#arm-detail"):
        expect(page.locator(place)).to_contain_text(label)
    expect(page.locator("img")).to_have_count(0)


def test_a_commit_sounds_once_and_a_confirmed_stop_differently(page, graph):
    page.locator("h1").click()
    expect(page.locator("#sound")).to_have_text("Sound on")
    graph.meant = replace(MEANT, commit_id=5, commit_progress=1.0)
    expect(page.locator("#action")).to_have_text("Committed")
    page.locator("#stop").click()
    expect(page.locator("#arm-state")).to_have_text("stopped")
    assert graph.stops
    # On a loaded machine, the alarm for a late confirmation may come between.
    assert [note for note in page.evaluate("notes") if note % 440] == [660, 990, 330, 220]
    page.locator("#sound").click()
    expect(page.locator("#sound")).to_have_text("Sound off")


def test_a_stop_that_the_arm_does_not_confirm_is_an_alarm_until_it_does(page, graph):
    graph.obeys, graph.arm = False, "grasping"
    place = page.locator("#stop").bounding_box()
    page.keyboard.press("Escape")
    expect(page.locator("#stop-result")).to_contain_text("STOP NOT CONFIRMED")
    wait_until(lambda: graph.stops)
    assert page.locator("#stop").bounding_box() == place
    graph.arm = "stopped"
    expect(page.locator("#stop-result")).to_have_text("The arm has now stopped.")


def test_silence_is_never_shown_as_the_present(page, graph):
    graph.playing, graph.arm = False, None
    expect(page.locator("#alarm")).to_contain_text("NOT LIVE: no frame")
    expect(page.locator("#arm-state")).to_have_text("unknown")
    expect(page.locator("#target")).to_have_text("Unknown")
    expect(page.locator("#object-rows tr")).to_have_count(0)
    graph.reset()
    expect(page.locator("#alarm")).to_be_hidden()


def test_a_viewer_that_hangs_or_ends_is_an_alarm_and_so_is_a_stop_then(tab, tmp_path):
    with viewed_graph(tmp_path / "log") as graph:
        tab.goto(graph.url)
        expect(tab.locator("#alarm")).to_be_hidden()
        graph.process.send_signal(signal.SIGSTOP)
        try:
            expect(tab.locator("#alarm")).to_contain_text("no answer from the viewer")
            expect(tab.locator("#arm-state")).to_have_text("unknown")
            tab.locator("#stop").click()
            expect(tab.locator("#stop-result")).to_contain_text("STOP NOT CONFIRMED")
        finally:
            graph.process.send_signal(signal.SIGCONT)
        expect(tab.locator("#arm-state")).to_have_text("stopped")
    assert graph.process.returncode == 0
    expect(tab.locator("#alarm")).to_contain_text("LINK LOST")


def test_another_page_can_neither_read_it_nor_press_its_button(tab, graph, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    outcomes = tab.evaluate(
        """async (url) => {
          const ending = (target, good) => new Promise((resolve) => {
            target.addEventListener(good, () => resolve("allowed"));
            target.addEventListener("error", () => resolve("refused"));
          });
          const add = (tag, fields) =>
            document.body.appendChild(Object.assign(document.createElement(tag), fields));
          const fetched = (...what) => fetch(...what).then(() => "allowed", () => "refused");
          const posted = add("iframe", { name: "posted" });
          add("form", { action: url + "stop", method: "POST", target: "posted" }).submit();
          await ending(posted, "load");
          await ending(add("iframe", { src: url }), "load");
          return Promise.all([
            ending(new WebSocket(url.replace("http", "ws") + "live"), "open"),
            ending(add("img", { src: url + "icon.svg" }), "load"),
            fetched(url),
            fetched(url + "stop", { method: "POST", mode: "no-cors" }),
          ]);
        }""",
        graph.url,
    )
    assert outcomes == ["refused"] * 4
    assert [frame.locator("#stop").count() for frame in tab.frames] == [0, 0, 0]
    assert tab.goto(graph.url.replace("127.0.0.1", "rebound.example")).status == 403
    assert not graph.stops
