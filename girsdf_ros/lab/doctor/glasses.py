"""Checks a phone by streaming from it for a few seconds, as the eye_tracker node would."""

import threading
import time

from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.notices import PROBLEMS
from girsdf_ros.core.records import Gaze
from girsdf_ros.lab.doctor.finding import Finding
from girsdf_ros.sources.glasses.address import Address
from girsdf_ros.sources.glasses.client_logging import run_quietly, silence_client
from girsdf_ros.sources.glasses.finder import CONNECTING
from girsdf_ros.sources.glasses.memory import PhoneMemory
from girsdf_ros.sources.glasses.phone import UnreachableError, ask
from girsdf_ros.sources.glasses.source import PupilSource
from girsdf_ros.sources.source import Frame

TIMEOUT_S = 8.0
SAMPLE_S = 2.5
"""Long enough for the source to say that the glasses are not worn."""


class Sample:
    """Streams from a phone for a few seconds, as a `Sink` that notes what arrives."""

    def __init__(self, address: Address, transport: str, memory: PhoneMemory) -> None:
        self.frames: list[float] = []
        self.gaze_times: list[float] = []
        self.measured: dict[str, object] = {}
        self.complaints: list[str] = []
        self.size = ""
        self._stop = threading.Event()
        overrides = {"eye_tracker.source": str(address), "eye_tracker.transport": transport}
        give_up = threading.Timer(TIMEOUT_S, self._stop.set)
        give_up.start()
        try:
            PupilSource(load_settings(overrides).eye_tracker, memory).run(self, self._stop)
        finally:
            give_up.cancel()

    @property
    def is_streaming(self) -> bool:
        return len(self.frames) > 1 and len(self.gaze_times) > 1

    def now(self) -> float:
        return time.time()

    def gaze(self, samples: Gaze) -> None:
        self.gaze_times += samples.time.tolist()

    def frame(self, frame: Frame, source_time: float, live: bool) -> None:
        self.frames.append(frame.time)
        self.size = f"{frame.camera.width}x{frame.camera.height}"
        if self.is_streaming and frame.time - max(self.frames[0], self.gaze_times[0]) > SAMPLE_S:
            self._stop.set()

    def restart(self) -> None:
        self.frames, self.gaze_times = [], []

    def status(self, message: str, ok: bool) -> None:
        if not ok:
            self.complaints.append(message.removesuffix(" Still trying."))

    def measure(self, name: str, value: object) -> None:
        # As it stops, the source reports that gaze is invalid, which is no measurement.
        if name != PROBLEMS and not self._stop.is_set():
            self.measured[name] = value


def glasses(address: Address) -> Finding:
    silence_client()
    try:
        phone = run_quietly(ask(address, None))
    except UnreachableError as reason:
        raise UserError(f"No phone at {address}: {reason}. {CONNECTING}") from reason
    # Checking a colleague's phone must not make it the one that discovery streams from.
    memory = PhoneMemory(may_replace=False)
    sample = Sample(address, "udp", memory)
    complaints = " ".join(sample.complaints)
    if not sample.is_streaming:
        if Sample(address, "tcp", memory).is_streaming:
            raise UserError(
                f"{phone.name} streams by TCP but not by UDP. Let the firewall pass UDP, or use "
                "--transport tcp."
            )
        raise UserError(
            f"{phone.name} answers, but does not stream both video and gaze. {complaints} Check "
            "the glasses' cable and camera, and restart the Companion app."
        )
    if phone.real and (usual := memory.usual()) and usual.id != phone.identity.id:
        complaints += (
            f" Discovery looks for {usual}; to change to this phone, run girsdf bringup "
            f"--source {address} once."
        )
    measured = ", ".join(f"{name} {value}" for name, value in sample.measured.items())
    return Finding(
        "note" if complaints else "ok",
        f"{phone.name}: {sample.size} at {_rate(sample.frames)}, gaze at "
        f"{_rate(sample.gaze_times)}, {measured}. {complaints.strip()}".strip(),
    )


def _rate(times: list[float]) -> str:
    return f"{(len(times) - 1) / (times[-1] - times[0]):.0f} Hz"
