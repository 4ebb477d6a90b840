import io
import os
import random
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.records import Action
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.labelling.conductor import Conductor
from girsdf_ros.lab.labelling.prompts import read_prompts
from girsdf_ros.lab.labelling.protocol import read_protocol
from girsdf_ros.nodes.base.messages import header
from girsdf_ros.sources.bags import types
from girsdf_ros.sources.recordings import open_recording
from test.bags.rig import START, Player, jpeg, merged, point, stream
from test.graph import GIRSDF, girsdf, new_domain, ros_node

EXAMPLE = Path(__file__).parents[2] / "config" / "protocol.yaml"
SHORT = "objects: [cup]\nrepeats: 1\nnone_trials: 1\ntrial_s: 1\n"
IMAGE_TOPIC = "scene/image_raw/compressed"


def protocol(tmp_path, text):
    (path := tmp_path / "protocol.yaml").write_text(text)
    return path


def test_the_example_states_the_defaults(tmp_path):
    example = read_protocol(EXAMPLE)
    least = read_protocol(protocol(tmp_path, "Objects: cup, no"))
    assert least == replace(example, objects=("cup", "no"))


def test_every_round_has_each_task_once_in_a_new_order():
    tasks = read_protocol(EXAMPLE).shuffled(random.Random(0))
    rounds = [tasks[start : start + 12] for start in (0, 12, 24)]
    assert Counter(task.action for task in tasks) == {Action.GRASP: 15, Action.VIEW: 15, 0: 6}
    assert Counter(rounds[0]) == Counter(rounds[1]) == Counter(rounds[2])
    assert rounds[0] != rounds[1] != rounds[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "should have the keys"),
        ("repeats: 2", "objects is missing"),
        ("objects: []", "must name what is on the table"),
        ("objects: [cup, Cup]", "twice"),
        ("objects: [cup]\nobjects: [can]", "twice"),
        ("objects: [{cup: 2}]", "give a label, as text"),
        ("objects: [cup]\nrepeat: 2", "no setting 'repeat'"),
        ("objects: [cup]\nrepeats: 2.5", "whole number from 1 to 100"),
        ("objects: [cup]\ntrial_s: nan", "number from 1 to 60"),
        ("objects: [cup]\nwords: {grasp: Take it}", "words.grasp cannot be .* with {object}"),
        ("objects: [cup]\nwords:\n  Go: Take {object}", "words.go cannot be .* without {object}"),
        ("objects: [cup]\nrepeats: 2\nRepeats: 3", "repeats twice"),
    ],
)
def test_a_faulty_protocol_is_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read_protocol(protocol(tmp_path, text))


def conducted(tmp_path, monkeypatch, keys, stalled=(0, 0)):
    """Runs the short protocol on a bag that is fed as time passes, from 1 s after its first frame,
    with no frames in the `stalled` span."""
    monkeypatch.setattr("sys.stdin", io.StringIO(keys))
    conductor = Conductor(protocol(tmp_path, SHORT), "P1", tmp_path / "bag")
    frames = stream(IMAGE_TOPIC, jpeg, 10, 10, late_s=0.2)
    waiting = merged(
        (e for e in frames if not stalled[0] < e[0] - START < stalled[1]),
        stream("gaze", point, 12, 100, start=START - 1),
    )
    clock = START - 1

    def wait(seconds):
        nonlocal clock
        clock += seconds
        while waiting[0][0] <= clock:
            time, topic, kind, data = waiting.pop(0)
            bag.write(topic, kind, round(time * 1e9), data)
        bag.save()

    with conductor.bag as bag:
        broken = serialize_message(CompressedImage(header=header(START - 3), format="jpeg"))
        bag.write(IMAGE_TOPIC, types.COMPRESSED_IMAGE, round(clock * 1e9), broken)
        wait(2)
        conductor.conduct(wait)
    return read_prompts(tmp_path / "bag")


def test_trials_are_timed_from_the_first_frame_that_the_reader_uses(tmp_path, monkeypatch):
    prompts = conducted(tmp_path, monkeypatch, "\n" * 4)
    assert {(p.label, p.action) for p in prompts} == {
        ("cup", Action.GRASP),
        ("cup", Action.VIEW),
        ("", Action.NONE),
    }
    assert (prompts[0].start, prompts[0].end) == pytest.approx((1, 2), abs=0.011)
    recording = open_recording(tmp_path / "bag")
    assert next(recording.gaze()).time[0] == pytest.approx(-1)
    assert Labels(recording).subject() == "P1"


def test_even_the_last_trial_can_be_redone(tmp_path, monkeypatch):
    prompts = conducted(tmp_path, monkeypatch, "\n\n\nR\n\n\n")
    assert {p.action for p in prompts} == set(Action)
    assert prompts[2].start - prompts[1].end > 1


def test_a_trial_in_which_frames_stop_does_not_count(tmp_path, monkeypatch, capsys):
    (prompt,) = conducted(tmp_path, monkeypatch, "\n\n", stalled=(1.3, 2.1))
    assert prompt.start >= 2
    assert "does not count" in capsys.readouterr().out


def test_a_protocol_without_a_subject_is_refused_before_a_bag_is_made(tmp_path):
    done = girsdf("record", "--out", tmp_path / "bag", "--protocol", EXAMPLE)
    assert "needs --subject" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_over_dds_a_killed_session_keeps_its_trials_and_label_joins_them(tmp_path, detector):
    entries = merged(stream(f"/{IMAGE_TOPIC}", jpeg, 120, 5), stream("/gaze", point, 120, 20))
    bag, domain, stop = tmp_path / "bag", new_domain(), threading.Event()
    text = SHORT.replace("none_trials: 1", "none_trials: 0")
    command = [*GIRSDF, "record", "--out", bag, "--protocol", protocol(tmp_path, text)]
    with ExitStack() as stack:
        player = Player(stack.enter_context(ros_node(domain)), entries)
        playing = threading.Thread(target=player.play, kwargs={"stop": stop})
        playing.start()
        stack.callback(playing.join)
        stack.callback(stop.set)
        recorder = subprocess.Popen(
            [*command, "--subject", "P1"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "ROS_DOMAIN_ID": str(domain)},
        )
        stack.enter_context(recorder)
        stack.callback(recorder.kill)
        discarded = None
        for line in recorder.stdout:
            if "Enter: finish" in line:
                break
            if "discard trial 1" in line and not discarded:
                (discarded,) = read_prompts(bag)
                print("r", file=recorder.stdin, flush=True)
            elif "Enter: start" in line:
                print(file=recorder.stdin, flush=True)

    first, second = read_prompts(bag)
    assert (first.action, first.start >= discarded.end) == (discarded.action, True)
    # The picture is only faintly red.
    options = ["--detector", detector, "--set", "gaze_yolo.min_score=0.1"]
    done = girsdf("label", bag, *options)
    assert done.returncode == 0, done.stderr
    recording = open_recording(bag)
    assert [(t.start, t.object_id, t.action) for t in Labels(recording).trials()] == [
        (prompt.start, 0, prompt.action) for prompt in (first, second)
    ]
    assert max(frame.time for frame in recording.frames()) >= second.end - 0.001
