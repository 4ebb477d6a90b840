"""The emulated phone's clocks, and which faults apply now. A `moment` is a monotonic time."""

import asyncio
import time

from girsdf_ros.sim.phone.faults import Faults

RTP_RATE_HZ = 90_000


class Timeline:
    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.began: float | None = None
        """The moment at which playback began."""
        self._boot, self._boot_unix = time.monotonic(), time.time()

    def unix(self, moment: float) -> float:
        return self._boot_unix + self.faults.clock_offset_s + self._uptime(moment)

    def rtp(self, moment: float) -> int:
        return round((self._uptime(moment) - self.faults.rtp_wrap_s) * RTP_RATE_HZ) % 2**32

    def has_fault(self, kind: str) -> bool:
        played = 0.0 if self.began is None else max(0.0, time.monotonic() - self.began)
        episodes = (each for each in self.faults.episodes if each.kind == kind)
        return any(0 <= played - each.start_s < each.duration_s for each in episodes)

    async def wait_until_reachable(self) -> None:
        """During a Wi-Fi dropout, requests are not refused: answers wait until it is over."""
        while self.has_fault("dropout"):
            await asyncio.sleep(0.02)

    def _uptime(self, moment: float) -> float:
        return (moment - self._boot) * (1 + self.faults.clock_drift_ppm * 1e-6)
