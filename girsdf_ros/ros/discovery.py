"""How long DDS takes to find the processes that were there first.

A new Fast DDS participant announces itself just before it starts to listen. The others answer only
once, and on the same machine often sooner than that, so it then hears of them only with their next
regular announcement. Ours are frequent (config/fastdds*.xml); other programs' are 3 s apart.
"""

import time

ANNOUNCED_WITHIN_S = 3.7
"""With room for the graph's other processes to have joined a little later, and for topics to match.
With 3.4, a waiting subscriber sometimes misses the first frame."""

_joined_at: list[float] = []


def note_joining() -> None:
    """Call once the process has its DDS participants, which it makes with its first nodes."""
    _joined_at.append(time.monotonic())


def undiscovered_s() -> float:
    """For how much longer a subscriber that was already waiting may be unknown."""
    return ANNOUNCED_WITHIN_S - (time.monotonic() - _joined_at[0] if _joined_at else 0.0)
