"""An emulated phone and a `PupilSource`, each on a thread, talking over loopback sockets."""

import asyncio
import contextlib
import threading
import time
from pathlib import Path

import av
import numpy as np

from girsdf_ros.core.camera import default_camera
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.core.records import Gaze
from girsdf_ros.sim.phone.faults import Episode, Faults
from girsdf_ros.sim.phone.phone import EmulatedPhone, Options
from girsdf_ros.sim.phone.tape import Tape
from girsdf_ros.sources.glasses.source import PupilSource
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.source import Frame

SPOT_Y = 120.0


def wait_for(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


class HeadTurn(Recording):
    """A fixated white spot crosses the view, so that x tells when a sample or frame was taken."""

    def __init__(self, seconds=1.5, camera=None):
        super().__init__(Path("head turn"))
        self.seconds, self.camera = seconds, camera or default_camera(320, 240)
        self.times = np.arange(round(seconds * 200)) / 200

    recognises = staticmethod(lambda path: False)
    frame_count = None

    def x_at(self, time):
        return 20 + 280 * time / self.seconds

    def time_of(self, x):
        return (x - 20) * self.seconds / 280

    def frames(self):
        for index in range(round(self.seconds * 30)):
            image = np.zeros((self.camera.height, self.camera.width, 3), np.uint8)
            x = round(self.x_at(index / 30))
            image[110:131, x - 10 : x + 11] = 255
            yield Frame(index / 30, self.camera, av.VideoFrame.from_ndarray(image, format="rgb24"))

    def gaze(self):
        yield Gaze(self.times, np.c_[self.x_at(self.times), np.full(len(self.times), SPOT_Y)])


def spot_x(picture):
    return np.nonzero(picture.to_ndarray(format="gray") > 128)[1].mean()


class Phone(EmulatedPhone):
    """Serves from when it is made until it is closed."""

    def __init__(self, recording=None, faults=None, **options):
        self.recording, self.faults = recording or HeadTurn(), faults or Faults()
        super().__init__(Options(**options), self.faults)
        self._stop, ready = threading.Event(), threading.Event()

        async def stopped():
            while not self._stop.is_set():
                await asyncio.sleep(0.02)

        serving = first_to_end(self.serve(Tape(self.recording), ready.set), stopped())
        self.thread = threading.Thread(target=asyncio.run, args=[serving])
        self.thread.start()
        wait_for(ready.is_set)

    def close(self):
        self._stop.set()
        self.thread.join()

    def unix_start(self):
        """When the first frame counts as captured, on this computer's clock."""
        return self.first_frame + time.time() - time.monotonic()

    @contextlib.contextmanager
    def suffering(self, kind):
        self.faults.episodes = [Episode(kind)]
        yield
        self.faults.episodes = []


class Listener:
    """A sink that keeps everything, fed by a `PupilSource` from when it is made until closed."""

    def __init__(self, source, **settings):
        self.chunks, self.frames, self.live, self.messages = [], [], set(), []
        self.restarts, self.clock_shift_s, self.error = 0, 0.0, None
        self.measured = {}
        overrides = {f"eye_tracker.{k}": v for k, v in {"source": source, **settings}.items()}
        self._source = PupilSource(load_settings(overrides).eye_tracker)
        self._stop = threading.Event()
        self.thread = threading.Thread(target=self._run)
        self.thread.start()

    def _run(self):
        try:
            self._source.run(self, self._stop)
        except Exception as error:
            self.error = error

    def close(self):
        self._stop.set()
        self.thread.join()
        if self.error:
            raise self.error

    def now(self):
        return time.time() + self.clock_shift_s

    def gaze(self, samples):
        self.chunks.append(samples)

    def frame(self, frame, source_time, live):
        self.frames.append(frame)
        self.live.add(live)

    def restart(self):
        self.restarts += 1

    def status(self, message, ok):
        self.messages.append((message, ok))

    def measure(self, name, value):
        self.measured[name] = value

    @property
    def samples(self):
        chunks = [Gaze(), *self.chunks]
        return Gaze(np.concatenate([c.time for c in chunks]), np.vstack([c.xy for c in chunks]))

    @property
    def problems(self):
        return [message for message, ok in self.messages if not ok]

    def wait_for_problem(self, words):
        return wait_for(lambda: next((p for p in self.problems if words in p), None))

    def wait_for_data(self):
        """Until both streams bring something captured from now on."""
        now = self.now()
        wait_for(lambda: self.frames and self.frames[-1].time > now)
        wait_for(lambda: self.chunks and self.chunks[-1].time[-1] > now)

    def wait_for_end_of(self, phone):
        phone.thread.join()
        last_x = phone.recording.x_at(phone.recording.times[-1])
        wait_for(lambda: self.chunks and abs(self.chunks[-1].xy[-1, 0] - last_x) < 0.01)
