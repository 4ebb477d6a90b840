"""The faults that the emulator can inject."""

import math
from dataclasses import dataclass, field
from typing import Self

from girsdf_ros.core.errors import UserError

KINDS = (
    "dropout",
    "camera-detached",
    "not-worn",
    "video-refused",
    "video-silent",
    "video-corrupt",
    "gaze-refused",
    "gaze-silent",
    "gaze-corrupt",
    "echo-refused",
    "reports-missing",
)


@dataclass(frozen=True)
class Episode:
    """A fault that lasts a while. Time counts from the start of playback, and is 0 until then."""

    kind: str
    start_s: float = 0.0
    duration_s: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Self:
        kind, *numbers = text.split(":")
        if kind not in KINDS:
            raise UserError(f"There is no fault {kind!r}; give one of {', '.join(KINDS)}.")
        try:
            start, duration = map(float, numbers)
        except ValueError:
            start = duration = math.nan
        if not (start >= 0 and duration > 0):
            raise UserError(f"Cannot tell when {text!r} happens; end it START:SECONDS, as in 5:2.")
        return cls(kind, start, duration)


@dataclass
class Faults:
    """May be changed while the emulator runs."""

    clock_offset_s: float = 0.0
    clock_drift_ppm: float = 0.0
    video_delay_s: float = 0.0
    packet_loss: float = 0.0
    rtp_wrap_s: float = 43200.0
    """When, after the emulator starts, the 32-bit RTP clock passes zero."""
    episodes: list[Episode] = field(default_factory=list)
