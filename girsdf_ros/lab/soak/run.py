"""The emulator and a listener in this process, and the graph in processes of its own."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil
from girsdf import msg

from girsdf_ros.core import topics
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.core.processes.tasks import first_to_end, until_signalled
from girsdf_ros.lab.soak.troubles import Trouble, inflict
from girsdf_ros.lab.soak.verdict import Observations
from girsdf_ros.nodes.base import messages
from girsdf_ros.nodes.base.node import BaseNode
from girsdf_ros.nodes.base.session import RosSession
from girsdf_ros.nodes.bringup.plan import plan_graph
from girsdf_ros.nodes.bringup.supervisor import RunningGraph, run_graph
from girsdf_ros.nodes.dds.isolation import keep_on_this_machine
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sim.phone.phone import EmulatedPhone, Options
from girsdf_ros.sim.phone.tape import Tape

SAMPLE_PERIOD_S = 1.0
EVERY_NODE = {"manipulator.arm": "sim", "viewer.view": True, "viewer.port": 0}


class Listener(BaseNode):
    """Times messages by their arrival, since the graph's own stamps are under test."""

    def __init__(self, namespace: str, seen: Observations, played_s: Callable[[], float]) -> None:
        super().__init__("soak", namespace=namespace)
        self._seen, self._played_s = seen, played_s
        self._heard_at = 0.0
        self.create_subscription(msg.Intention, topics.INTENTION, self._take, 100)

    def _take(self, message: msg.Intention) -> None:
        seen, now = self._seen, self._played_s()
        seen.intentions += now > 0
        seen.with_target += message.object_id >= 0
        seen.longest_silence_s = max(seen.longest_silence_s, now - self._heard_at)
        self._heard_at = now
        if message.committed:
            seen.commits.setdefault(message.commit_id, (now, messages.intention_from(message)))


def soak(tape: Tape, troubles: Sequence[Trouble], seconds: float) -> Observations:
    """Ends early, with what it has seen, on Ctrl-C or if the graph ends."""
    namespace, seen, faults = keep_on_this_machine("soak"), Observations(), Faults()
    phone = EmulatedPhone(Options(loop=True, wait_for_client=True), faults)
    # As with an Invisible, the phone does not say which lens the recording was made with.
    lens = share_folder() / "resource" / "demo" / "scene_camera.json"
    given = {"eye_tracker.source": phone.address, "eye_tracker.scene_camera": lens, **EVERY_NODE}
    plan = plan_graph(given)

    def played_s() -> float:
        return max(0.0, time.monotonic() - phone.first_frame) if phone.first_frame else 0.0

    async def trouble() -> None:
        while phone.first_frame is None:
            await asyncio.sleep(0.1)
        await inflict(troubles, faults, phone.first_frame)
        await asyncio.Future()

    async def watch(graph: RunningGraph, session: RosSession) -> None:
        while seen.seconds < seconds:
            if (status := graph.status()) is not None:
                raise UserError(f"The graph ended with status {status}.")
            session.spin(0)
            await asyncio.sleep(SAMPLE_PERIOD_S)
            seen.seconds = played_s()
            with suppress(psutil.NoSuchProcess):
                sizes = {
                    name: psutil.Process(process.pid).memory_info().rss / 1e6
                    for name, process in graph.processes.items()
                }
                seen.memory.append((seen.seconds, sizes))

    with run_graph(plan, namespace=namespace) as graph, RosSession() as session:
        session.add(Listener(namespace, seen, played_s))
        seen.deaths = graph.restarts
        jobs = phone.serve(tape, lambda: None), trouble(), watch(graph, session), until_signalled()
        try:
            asyncio.run(first_to_end(*jobs))
        except UserError as error:
            seen.deaths.append(str(error))
    return seen
