"""Frames a second without ROS, once the networks are loaded."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.files.intention_table import intention_table
from girsdf_ros.core.processes.interruption import stop_if_signalled
from girsdf_ros.intention.fusion.stage import Fusion
from girsdf_ros.intention.pipeline import run_recording
from girsdf_ros.lab.bench.baselines import BASELINES, FullSizePairing
from girsdf_ros.lab.bench.readings import Clip, Figures
from girsdf_ros.sources.recordings import open_recording

SAMPLED_FRAMES = 4
"""A baseline does the same work on every frame, so a few tell its speed."""
WARM_UP_FRAMES = 12


@dataclass
class Stopwatch:
    wall_s: float = 0.0
    cpu_s: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.wall_s += time.perf_counter() - wall
        self.cpu_s += time.process_time() - cpu

    def figures(self, frames: int) -> Figures:
        return {
            "frames": frames,
            "rate_hz": frames / self.wall_s,
            "wall_ms": 1000 * self.wall_s / frames,
            "cpu_ms": 1000 * self.cpu_s / frames,
        }


def measure_ours(clip: Clip, settings: Settings) -> Figures:
    """What `girsdf run` does with one recording."""
    recording, watch, frames = open_recording(clip.path), Stopwatch(), 0
    for _ in islice(run_recording(recording, settings), WARM_UP_FRAMES):
        pass
    with (
        tempfile.TemporaryDirectory(prefix="girsdf-") as folder,
        watch.running(),
        intention_table(Path(folder) / "intentions.csv") as add_row,
    ):
        for step in islice(run_recording(recording, settings), len(clip.frame_times)):
            add_row(step.intention)
            frames += 1
    return watch.figures(frames)


def measure_baseline(name: str, clip: Clip, settings: Settings, yolo: str) -> Figures:
    """On frames spread evenly over the clip. Decoding them is not counted."""
    baseline, watch = BASELINES[name], Stopwatch()
    pairing, fusion = FullSizePairing(settings.eye_tracker), Fusion(settings.fusion)
    alignment, network = baseline.alignment(settings), baseline.network(settings, yolo)
    middles = (np.arange(SAMPLED_FRAMES) + 0.5) / SAMPLED_FRAMES
    sampled = set((middles * len(clip.frame_times)).astype(int).tolist())
    steps = islice(open_recording(clip.path).steps(), max(sampled) + 1)
    for index, (gaze, frame) in enumerate(steps):
        stop_if_signalled()
        pairing.gaze.add_gaze(gaze)
        if index in sampled or index == 0:
            # A network's first run is slow, so the first frame is run and not counted.
            with (watch if index in sampled else Stopwatch()).running():
                scene = pairing.pair(frame, frame.time)
                gaze_map = baseline.draw_map(alignment.step(scene), settings)
                fusion.step(network.step(scene, gaze_map))
        elif index + 1 in sampled:
            alignment.step(pairing.pair(frame, frame.time))
    return watch.figures(len(sampled))


def scene_video(clip: Clip) -> Path | None:
    """The recording's first MP4 of the scene's size. A bag has none."""
    for path in sorted(clip.path.rglob("*.mp4"), key=lambda path: (len(path.parts), path)):
        with suppress(av.FFmpegError), av.open(path.absolute()) as container:
            if any((s.width, s.height) == clip.size for s in container.streams.video):
                return path
    return None


def measure_decoding(video: Path, most_frames: int) -> Figures:
    """Decoding alone, in one thread."""
    watch, frames = Stopwatch(), 0
    with watch.running(), av.open(video.absolute()) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        for packet in islice(container.demux(stream), most_frames + 1):
            with suppress(av.FFmpegError):
                frames += len(packet.decode())
    return watch.figures(frames)
