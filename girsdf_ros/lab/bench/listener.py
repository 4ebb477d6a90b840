"""The measuring subscriber. It takes only small topics that are published in any case."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from subprocess import Popen

from girsdf import msg
from rclpy.qos import QoSProfile, ReliabilityPolicy

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.base.session import RosSession

DEPTH = 100
PATIENCE_S = 120.0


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


def wait_for(
    condition: Callable[[], object], graph: Mapping[str, Popen[bytes]], longer_s: float = 0.0
) -> None:
    deadline = time.monotonic() + PATIENCE_S + longer_s
    while not condition():
        stop_if_signalled()
        for name, process in graph.items():
            if process.poll() is not None:
                raise UserError(f"{name} ended while it was being measured; see its message above.")
        if time.monotonic() > deadline:
            raise UserError("The graph's intentions do not come; see `girsdf doctor`.")
        time.sleep(0.05)
