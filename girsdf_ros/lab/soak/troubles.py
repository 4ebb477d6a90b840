"""What goes wrong with the emulated glasses, and when."""

import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from girsdf_ros.sim.phone.faults import Episode, Faults

SIZES = {"loss": (0.002, 0.1), "delay": (0.05, 2.0), "clock step": (0.1, 3600), "drop-out": (1, 1)}
"""The range of each kind: a share of packets, or seconds. Sizes are drawn log-uniformly."""
LONGEST_TURN_S = 20.0


@dataclass(frozen=True)
class Trouble:
    kind: str
    start_s: float
    duration_s: float
    size: float


def plan(seconds: float, seed: int) -> Iterator[Trouble]:
    """Splits the run into turns with one trouble each. Even a short run has every kind."""
    draw, kinds = random.Random(seed), list[str]()
    turns = max(len(SIZES), round(seconds / LONGEST_TURN_S))
    turn_s = seconds / turns
    for turn in range(turns):
        kinds = kinds or draw.sample(list(SIZES), len(SIZES))
        kind = kinds.pop()
        least, most = SIZES[kind]
        size = least * (most / least) ** draw.random()
        size *= draw.choice((-1, 1)) if kind == "clock step" else 1
        yield Trouble(
            kind, (turn + draw.uniform(0, 0.6)) * turn_s, draw.uniform(0.02, 0.4) * turn_s, size
        )


async def inflict(troubles: Sequence[Trouble], faults: Faults, began: float) -> None:
    for trouble in troubles:
        await asyncio.sleep(began + trouble.start_s - time.monotonic())
        match trouble.kind:
            case "loss":
                faults.packet_loss = trouble.size
            case "delay":
                faults.video_delay_s = trouble.size
            case "clock step":
                faults.clock_offset_s += trouble.size
            case _:
                faults.episodes = [Episode("dropout")]
        await asyncio.sleep(trouble.duration_s)
        faults.packet_loss, faults.video_delay_s, faults.episodes = 0.0, 0.0, []
