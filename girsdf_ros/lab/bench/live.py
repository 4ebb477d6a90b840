"""Measures a running graph from a subscriber in another process."""

import math
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from girsdf import msg
from rclpy.qos import QoSProfile, ReliabilityPolicy

from girsdf_ros.core import topics
from girsdf_ros.core.geometry import iou
from girsdf_ros.core.processes.children import Children
from girsdf_ros.core.records import Box, Floats
from girsdf_ros.lab.bench.clips import Onset
from girsdf_ros.lab.bench.processes import LONG_GRACE_S, Usage, start_graph, wait_for
from girsdf_ros.lab.bench.readings import Figures, Setup, frames_lost
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.base.session import RosSession

WARM_UP_S = 1.0
"""Left out after the first answer: queues drain, and the gaze window fills."""
SAME_OBJECT_IOU = 0.4
DEPTH = 100


@dataclass(frozen=True)
class Answer:
    """An intention that came from a frame, unlike the "none" that fusion sends without input."""

    received: float
    intention: msg.Intention
    scored: msg.ScoredObjects

    @property
    def delay_s(self) -> float:
        return self.received - messages.time_of(self.intention.header)


class Listener(BaseNode):
    """Takes only small topics that are published in any case."""

    def __init__(self, namespace: str) -> None:
        super().__init__("bench", namespace=namespace)
        self.answers: list[Answer] = []
        self._scored: dict[float, msg.ScoredObjects] = {}
        self._intentions: dict[float, tuple[float, msg.Intention]] = {}
        self.create_subscription(msg.Intention, topics.INTENTION, self._take_intention, DEPTH)
        # Best effort, which costs the publisher no acknowledgements.
        qos = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
        self.create_subscription(msg.ScoredObjects, topics.OBJECTS, self._take_scored, qos)

    def _take_intention(self, message: msg.Intention) -> None:
        received, stamp = time.time(), messages.time_of(message.header)
        self._intentions[stamp] = received, message
        self._match(stamp)

    def _take_scored(self, message: msg.ScoredObjects) -> None:
        self._scored[stamp := messages.time_of(message.header)] = message
        self._match(stamp)

    def _match(self, stamp: float) -> None:
        if stamp in self._scored and stamp in self._intentions:
            self.answers.append(Answer(*self._intentions.pop(stamp), self._scored.pop(stamp)))


@contextmanager
def listening(namespace: str) -> Iterator[list[Answer]]:
    """A list that fills with the answers of the graph in `namespace`."""
    with RosSession() as session:
        listener = session.add(Listener(namespace))
        session.spin(0)
        yield listener.answers


def measure_live(
    system: str, source: str, frame_times: Floats | None, model: str, setup: Setup
) -> Figures:
    with listening(setup.namespace) as answers, start_graph(system, source, model, setup) as graph:
        usage = Usage(graph)

        def first_answer_after(index: int, seconds: float) -> int:
            def has_come() -> bool:
                usage.sample_memory()
                return bool(answers) and answers[-1].received > answers[index].received + seconds

            wait_for(has_come, graph, seconds)
            return len(answers) - 1

        first, before = first_answer_after(0, WARM_UP_S), usage.cpu_s()
        last, after = first_answer_after(first, setup.seconds), usage.cpu_s()
        memory = {"rss_mb": usage.peak_rss / 1e6, "pss_mb": usage.pss() / 1e6}
    cpu_s = {node: after[node] - before[node] for node in after}
    return live_figures(answers[first : last + 1], frame_times, cpu_s) | memory


def live_figures(
    answers: Sequence[Answer], frame_times: Floats | None, cpu_s: dict[str, float]
) -> Figures:
    """The first answer only marks the start of the time in which `cpu_s` was used."""
    counted, total_s = answers[1:], sum(cpu_s.values())
    delays_s = [answer.delay_s for answer in counted]
    lost = frames_lost([messages.info_from(answer.scored) for answer in answers], frame_times)
    return {
        "rate_hz": len(counted) / (answers[-1].received - answers[0].received),
        **{f"p{rank}_ms": 1000 * float(np.percentile(delays_s, rank)) for rank in (50, 95, 99)},
        "delivered": len(counted),
        "lost": lost,
        "with_target": sum(answer.intention.object_id >= 0 for answer in counted),
        "cpu_ms": 1000 * total_s / len(counted),
        "cpu_offered_ms": 1000 * total_s / (len(counted) + lost),
        **{f"share.{node}": 100 * used / (total_s or 1) for node, used in cpu_s.items()},
    }


def measure_help() -> Figures:
    command, began = [sys.executable, "-P", "-m", "girsdf_ros", "--help"], time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return {"time_s": time.perf_counter() - began}


def measure_start(model: str, setup: Setup) -> Figures:
    """From typing `girsdf bringup` to the answer to a frame, at a subscriber that was waiting."""
    command = ["bringup", "--source", "demo", "--loop", "--namespace", setup.namespace]
    command += [f"--set={name}={value}" for name, value in setup.with_model(model).items()]
    with listening(setup.namespace) as answers, Children(LONG_GRACE_S) as graph:
        began = time.time()
        graph.start("bringup", "girsdf_ros", command)
        wait_for(lambda: answers, graph)
    return {"time_s": answers[0].received - began}


def measure_onsets(source: str, onsets: Sequence[Onset], model: str, setup: Setup) -> list[Figures]:
    with listening(setup.namespace) as answers, start_graph("ours", source, model, setup) as graph:
        end_s = onsets[-1].end_s
        wait_for(lambda: any(a.scored.info.source_time > end_s for a in answers), graph, end_s)
    return [onset_figures(answers, onset) for onset in onsets]


def onset_figures(answers: Sequence[Answer], onset: Onset) -> Figures:
    """Latencies from the first frame that shows the object; infinite if gaze moved on first."""

    def is_it(box: Box) -> bool:
        return bool(iou(np.array([box], float), np.array([onset.box]))[0, 0] > SAME_OBJECT_IOU)

    found, named = [math.inf], [math.inf]
    for answer in answers:
        scored = messages.scored_objects_from(answer.scored)
        if onset.time_s - 1e-3 <= scored.info.source_time <= onset.end_s:
            after_s = scored.info.source_time - onset.time_s + answer.delay_s
            if any(is_it(item.box) for item in scored.objects):
                found.append(after_s)
            if is_it(messages.intention_from(answer.intention).box):
                named.append(after_s)
    return {"found_s": min(found), "named_s": min(named)}
