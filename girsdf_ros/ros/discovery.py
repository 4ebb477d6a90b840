"""How long DDS takes to find the processes that were there first.

A new Fast DDS participant announces itself just before it starts to listen. The others answer only
once, and on the same machine often sooner than that, so it then hears of them only with their next
regular announcement. Ours are frequent (config/fastdds*.xml); other programs' are 3 s apart.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.utilities import get_default_context

ANNOUNCED_WITHIN_S = 3.7
"""With room for the graph's other processes to have joined a little later, and for topics to match.
With 3.4, a waiting subscriber sometimes misses the first frame."""

_joined_at: list[float] = []


@contextmanager
def joined_early() -> Iterator[None]:
    """A process joins DDS with its first node. A hidden one lets discovery run while the real
    nodes' libraries and models load."""
    # rclpy's own Node would first load NumPy and every type of message that it uses.
    node = rcl.Node(
        f"_starting_{os.getpid()}", "", get_default_context().handle, None, False, False
    )
    _joined_at.append(time.monotonic())
    try:
        yield
    finally:
        node.destroy_when_not_in_use()


def undiscovered_s() -> float:
    """For how much longer a subscriber that was already waiting may be unknown."""
    return ANNOUNCED_WITHIN_S - (time.monotonic() - _joined_at[0] if _joined_at else 0.0)
